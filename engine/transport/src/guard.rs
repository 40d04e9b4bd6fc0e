use crate::Origin;

/// The hosts that a run may reach: only those that the user named.
#[derive(Clone, Debug, Default)]
pub struct HostGuard {
    /// A host, and its port unless any will do.
    allowed: Vec<(String, Option<u16>)>,
}

impl HostGuard {
    /// Allows `host`, `host:port`, or the host and port of an address.
    pub fn allow(&mut self, name: &str) -> Result<(), String> {
        let is_address = name.contains("://");
        let origin = if is_address { Origin::of(name) } else { Origin::of(&format!("http://{name}")) };
        let origin =
            origin.ok_or_else(|| format!("`{name}` is not a host, a host and port, or an http address"))?;
        let any_port = !is_address && name.eq_ignore_ascii_case(&origin.host);
        self.allowed.push((origin.host, (!any_port).then_some(origin.port)));
        Ok(())
    }

    pub fn permits(&self, origin: &Origin) -> bool {
        self.allowed
            .iter()
            .any(|(host, port)| *host == origin.host && port.is_none_or(|port| port == origin.port))
    }
}
