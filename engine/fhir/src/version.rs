//! The FHIR versions and wire formats that Assay speaks.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FhirVersion {
    Stu3,
    R4,
    R4B,
    R5,
}

impl FhirVersion {
    pub const ALL: [FhirVersion; 4] = [FhirVersion::Stu3, FhirVersion::R4, FhirVersion::R4B, FhirVersion::R5];

    /// Major and minor, as in the `fhirVersion` parameter of a MIME type: `4.0`.
    pub fn as_str(self) -> &'static str {
        ["3.0", "4.0", "4.3", "5.0"][self as usize]
    }

    /// The release whose definitions are built in: `4.0.1`.
    pub fn release(self) -> &'static str {
        ["3.0.2", "4.0.1", "4.3.0", "5.0.0"][self as usize]
    }

    /// Whether a resource can have this type; an abstract one such as `Resource` does not count.
    pub fn is_resource_type(self, name: &str) -> bool {
        self.type_named(name).is_some_and(Type::is_concrete_resource)
    }
}

impl fmt::Display for FhirVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a supported FHIR version; use 3.0, 4.0, 4.3 or 5.0")]
pub struct UnknownVersion(pub String);

impl FromStr for FhirVersion {
    type Err = UnknownVersion;

    fn from_str(text: &str) -> Result<Self, UnknownVersion> {
        let lower = text.trim().to_ascii_lowercase();
        let mut parts = lower.split(['.', '-']);
        match (parts.next().unwrap_or_default(), parts.next()) {
            ("stu3" | "r3", None) | ("3", None | Some("0")) => Ok(FhirVersion::Stu3),
            ("r4", None) | ("4", None | Some("0")) => Ok(FhirVersion::R4),
            ("r4b", None) | ("4", Some("3")) => Ok(FhirVersion::R4B),
            ("r5", None) | ("5", None | Some("0")) => Ok(FhirVersion::R5),
            _ => Err(UnknownVersion(text.to_owned())),
        }
    }
}

impl Serialize for FhirVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for FhirVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(VersionVisitor)
    }
}

/// Takes numbers too, since YAML reads an unquoted `4.0` as one.
struct VersionVisitor;

impl de::Visitor<'_> for VersionVisitor {
    type Value = FhirVersion;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a FHIR version: 3.0, 4.0, 4.3 or 5.0")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<FhirVersion, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<FhirVersion, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<FhirVersion, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<FhirVersion, E> {
        self.visit_str(&number.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Xml,
}

impl Format {
    /// Goes by the first character that is not blank or a BOM.
    pub fn sniff(text: &str) -> Option<Format> {
        match text.trim_start_matches('\u{feff}').trim_ascii_start().as_bytes().first()? {
            b'{' | b'[' => Some(Format::Json),
            b'<' => Some(Format::Xml),
            _ => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Format::Json => "JSON",
            Format::Xml => "XML",
        })
    }
}
