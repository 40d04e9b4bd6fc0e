//! From files to plans: TestScripts of every version, the suites that hold them, and presets.
//! Nothing here touches the network, but for the package store that the caller provides.

mod assert;
mod body;
mod carlang;
mod check;
mod client;
mod code;
mod config;
mod escape;
mod feature;
mod field;
mod generator;
mod load;
mod mention;
mod model;
mod operation;
mod operator;
mod pace;
mod pattern;
mod placeholder;
mod prepare;
mod query;
mod rule;
mod source;
mod standard;
mod suite;
mod task;
mod template;
pub mod time_format;

pub use assay_document::did_you_mean;
pub use assert::{
    Assert, ChecklistItem, Comparison, Each, Lines, ManualVerdict, Messages, Portion, Subtest, Which,
};
pub use body::{Body, BodyKind};
pub use carlang::{Call, Function};
pub use check::{Check, Mapper, Reads, Selector};
pub use client::{ClientRole, RequestMode};
pub use code::{Code, CodeSource};
pub use config::{
    Adaptations, Auth, Autocreate, ClientConfig, ConnectionConfig, ConnectionKind, ConnectionOptions,
    FixedValues, GrantConfig, HttpTls, Manifest, Preload, Preset, ProofConfig, SandboxConfig, ServerConfig,
    Setting, Silence, TimeZone, TlsFiles, Values, XmlSupport, parse_duration, parse_rate,
};
pub use escape::Syntax;
pub use feature::{Feature, Need, RestFeature};
pub use field::{FieldPath, Quantifier};
pub use generator::{
    Column, Generator, Layout, Order, Part, PartKind, Piece, RowSource, Span, Steps, TimeBase, ValueFormat,
};
pub use load::own_operation_codes;
pub use mention::Mention;
pub use model::{
    Action, ActionKind, Block, CapabilityNeed, CommonBlock, CommonCall, Controls, Destination, Fixture,
    IdentityPart, Reader, Script, Section, ServerDocument, ValueType, Variable,
};
pub use operation::{Interaction, Level, Media, Operation, Service, Waiting};
pub use operator::Operator;
pub use pace::Pace;
pub use pattern::Pattern;
pub use placeholder::{Placeholder, SystemValue, TimeUnit};
pub use prepare::{Case, ConnectionUse, Plan, Planned, Rule, Selection, Stage, Step};
pub use query::{Compiled, Query, QueryLanguage};
pub use rule::{RuleParameters, RuleUse};
pub use source::{Place, Problem, Source, display_path};
pub use standard::{Extension, Vocabulary};
pub use suite::{Discovery, Finder, Found, Resolved, ResourceKey, Suite, SuiteOptions, Target, TestSet};
pub use task::{
    Answer, Awaited, CommandLine, FileQuery, Framing, MessageForm, MessageFormat, NamePattern, Receiving,
    Repetition, Scripting, Sending, Task, TaskKind, Terminator, Traits,
};
pub use template::{Hole, Template};
