//! What must hold for any input to each parser that we wrote. `tools/fuzz/run` looks for exceptions.

mod fhir;
mod hl7v2;
mod profiles;
mod sandbox;
mod seeds;
mod templates;

pub struct Parser {
    pub name: &'static str,
    /// Panics if something does not hold. `None` means that the parser refused the input.
    pub check: fn(&[u8]) -> Option<()>,
    /// Where the samples are: files, and the strings in tests.
    samples: &'static [&'static str],
    /// Makes a seed of a sample, if it is of this parser's kind.
    seed: fn(&str) -> Option<String>,
    /// The parser's source, whose short strings are the words that it looks for.
    source: &'static [&'static str],
}

pub const PARSERS: [Parser; 10] = [
    Parser {
        name: "fhir-json",
        check: fhir::json,
        samples: fhir::SAMPLES,
        seed: fhir::json_seed,
        source: &["engine/fhir/src/read", "engine/validator/src"],
    },
    Parser {
        name: "fhir-xml",
        check: fhir::xml,
        samples: fhir::SAMPLES,
        seed: fhir::xml_seed,
        source: &["engine/fhir/src/read", "engine/document/src/xml.rs", "engine/validator/src"],
    },
    Parser {
        name: "fhirpath",
        check: fhir::expression,
        samples: &["engine/fhirpath/tests"],
        seed: |text| Some(text.into()),
        source: &["engine/fhirpath/src"],
    },
    Parser {
        name: "placeholders",
        check: templates::placeholders,
        samples: &["spec/tests/rules", "spec/tests/dialects"],
        seed: |text| text.contains("${").then(|| text.into()),
        source: &["engine/script/src/placeholder.rs", "engine/script/src/template.rs"],
    },
    Parser {
        name: "carlang",
        check: templates::carlang,
        samples: &["spec/tests"],
        seed: |text| (text.contains('@') && text.contains('(')).then(|| text.into()),
        source: &["engine/script/src/carlang.rs", "engine/script/src/time_format.rs"],
    },
    Parser {
        name: "hl7v2",
        check: hl7v2::file,
        samples: hl7v2::SAMPLES,
        seed: |text| text.contains("MSH").then(|| text.into()),
        source: &["engine/hl7v2/src"],
    },
    Parser {
        name: "mllp",
        check: hl7v2::stream,
        samples: hl7v2::SAMPLES,
        seed: |text| Some(if text.contains('\x0b') { text.into() } else { format!("\x0b{text}\x1c\r") }),
        source: &["engine/hl7v2/src/mllp.rs"],
    },
    Parser {
        name: "message-profile",
        check: profiles::message_profile,
        samples: &["engine/hl7v2-profile/tests", "engine/hl7v2-maker/tests"],
        seed: |text| text.starts_with('<').then(|| text.into()),
        source: &["engine/hl7v2-profile/src/load"],
    },
    Parser {
        name: "igamt",
        check: profiles::igamt,
        samples: &["engine/hl7v2-profile/tests", "engine/hl7v2-maker/tests", "tools/fuzz/fixtures"],
        seed: |text| text.starts_with('<').then(|| text.into()),
        source: &["engine/hl7v2-profile/src/load"],
    },
    Parser {
        name: "sandbox-query",
        check: sandbox::query,
        samples: &["engine/sandbox/tests"],
        seed: |text| text.contains(['?', '$']).then(|| text.into()),
        source: &["engine/sandbox/src"],
    },
];
