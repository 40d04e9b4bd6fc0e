//! How Assay reaches other systems. Callers are synchronous; Tokio stays inside.

mod access;
mod client;
mod guard;
mod inbound;
mod interrupt;
mod message;
pub mod mllp;
pub mod oauth;
mod origin;
mod pace;
mod proxy;
mod tls;

pub use access::{Access, Intent, Witness};
pub use client::{Failure, HttpClient, Progress, Route, Wait};
pub use guard::HostGuard;
pub use inbound::{Arrival, Inbound};
pub use interrupt::Interrupt;
pub use message::{AUTHORIZATION, Headers, Request, Response, basic_credentials};
pub use origin::Origin;
pub use pace::Pace;
pub use proxy::Proxy;
pub use tls::{ClientTls, ServerTls};
