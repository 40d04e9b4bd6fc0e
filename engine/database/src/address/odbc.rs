//! An ODBC connection string, read just far enough to find its passwords.

use std::fmt;

const SECRET_NAMES: [&str; 7] = ["pwd", "password", "secret", "token", "passphrase", "key", "credentials"];

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ConnectionString {
    text: String,
    /// Names and values as written.
    attributes: Vec<(String, String)>,
}

impl ConnectionString {
    pub fn parse(text: &str) -> Result<ConnectionString, String> {
        let mut attributes = Vec::new();
        let mut rest = text;
        loop {
            rest = rest.trim_start_matches([';', ' ']);
            if rest.is_empty() && !attributes.is_empty() {
                return Ok(ConnectionString { text: text.to_owned(), attributes });
            }
            let (name, after) = rest.split_once('=').filter(|(name, _)| !name.contains(';')).ok_or(
                "`odbc:` must be followed by NAME=VALUE;NAME=VALUE, with braces around a value that holds a semicolon",
            )?;
            let after = after.trim_start();
            let (value, after) =
                after.split_at(value_length(after).ok_or("a brace in the address is not closed")?);
            attributes.push((name.trim().to_owned(), value.trim_end().to_owned()));
            rest = after;
        }
    }

    #[cfg(feature = "odbc")]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn secrets(&self) -> Vec<String> {
        let written =
            self.attributes.iter().filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value);
        let spellings = written.flat_map(|value| {
            let bare = value.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(value);
            [bare.to_owned(), bare.replace("}}", "}")]
        });
        spellings.collect()
    }
}

fn value_length(text: &str) -> Option<usize> {
    if !text.starts_with('{') {
        return Some(text.find(';').unwrap_or(text.len()));
    }
    let mut end = 0;
    loop {
        end += text[end..].find('}')? + 1;
        if !text[end..].starts_with('}') {
            return Some(end);
        }
        end += 1;
    }
}

/// A value may hold attributes of its own, as in `Pqopt={password=…}`.
fn is_secret(name: &str, value: &str) -> bool {
    let attribute = format!("{name}={value}").to_ascii_lowercase().replace(' ', "");
    SECRET_NAMES.iter().any(|secret| attribute.contains(&format!("{secret}=")))
}

impl fmt::Display for ConnectionString {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let public = self.attributes.iter().filter(|(name, value)| !is_secret(name, value));
        formatter
            .write_str(&public.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(";"))
    }
}
