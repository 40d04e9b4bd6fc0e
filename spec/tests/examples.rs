//! Every resource in HL7's example packages survives JSON to XML to JSON, and HAPI reads our XML as it
//! reads HL7's JSON.

use std::fs;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::thread;

use assay_fhir::{Document, FhirVersion, Format};
use assay_spec::{PackageFile, needs, package_files, project};
use serde_json::Value;

/// How many resources each package holds, so that none can go missing unnoticed.
fn package_of(version: FhirVersion) -> (&'static str, usize) {
    match version {
        FhirVersion::Stu3 => ("hl7.fhir.r3.examples-3.0.2.tgz", 8287),
        FhirVersion::R4 => ("hl7.fhir.r4.examples-4.0.1.tgz", 5306),
        FhirVersion::R4B => ("hl7.fhir.r4b.examples-4.3.0.tgz", 2840),
        FhirVersion::R5 => ("hl7.fhir.r5.examples-5.0.0.tgz", 2822),
    }
}

fn examples(version: FhirVersion) -> Option<Vec<PackageFile>> {
    let (archive, count) = package_of(version);
    let mut files = package_files(needs::folder_from_env("ASSAY_HL7_PACKAGES")?.join(archive));
    files.retain(|file| file.path.ends_with(".json") && file.path != "package.json");
    assert_eq!(files.len(), count);
    Some(files)
}

fn convert(text: &str, from: Format, to: Format, version: FhirVersion) -> Result<String, String> {
    Ok(Document::parse(text, from, version).map_err(|error| error.to_string())?.root().write(to))
}

/// Reads JSON with serde_json. Each number first becomes `{"number": "…"}`, to be compared as written.
fn independent_reading(json: &str) -> Value {
    let bytes = json.trim_start_matches('\u{feff}').as_bytes();
    let mut marked = Vec::with_capacity(bytes.len());
    let (mut at, mut copied) = (0, 0);
    while at < bytes.len() {
        let start = at;
        at += 1;
        if bytes[start] == b'"' {
            while bytes[at] != b'"' {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        } else if matches!(bytes[start], b'-' | b'0'..=b'9') {
            while matches!(bytes[at], b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') {
                at += 1;
            }
            marked.extend([&bytes[copied..start], b"{\"number\":\"", &bytes[start..at], b"\"}"].concat());
            copied = at;
        }
    }
    marked.extend_from_slice(&bytes[copied..]);
    String::from_utf8(marked).unwrap().parse().unwrap()
}

fn first_difference(expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        _ if expected == actual => None,
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => a.iter().find_map(|(key, value)| {
            Some(format!(
                ".{key}{}",
                b.get(key).map_or(Some(" is lost".into()), |it| first_difference(value, it))?
            ))
        }),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .enumerate()
            .find_map(|(at, (a, b))| Some(format!("[{at}]{}", first_difference(a, b)?))),
        _ => Some(format!(": {:.300} became {:.300}", expected.to_string(), actual.to_string())),
    }
}

fn round_trip(json: &str, version: FhirVersion) -> Result<(), String> {
    let xml = convert(json, Format::Json, Format::Xml, version)?;
    let back = convert(&xml, Format::Xml, Format::Json, version)?;
    first_difference(&independent_reading(json), &independent_reading(&back)).map_or(Ok(()), Err)
}

/// HAPI's verdict on each name, JSON and XML.
fn ask_hapi(version: FhirVersion, cases: impl Iterator<Item = [String; 3]> + Send) -> Option<Vec<String>> {
    needs::program("java")?;
    needs::program("mvn")?;
    let launcher = project().join("spec/launchers/same-resource");
    let scratch = tempfile::tempdir().unwrap();
    fs::copy(launcher.join("pom.xml"), scratch.path().join("pom.xml")).unwrap();
    let maven = Command::new("mvn")
        .args(["-B", "-q", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"])
        .arg("-Dmdep.outputFile=jars")
        .current_dir(scratch.path())
        .output()
        .unwrap();
    assert!(maven.status.success(), "{}", String::from_utf8_lossy(&maven.stdout));
    let mut java = Command::new("java")
        .args(["-Xmx3g", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-cp"])
        .arg(fs::read_to_string(scratch.path().join("jars")).unwrap())
        .arg(launcher.join("SameResource.java"))
        .arg(version.release())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (java.stdin.take().unwrap(), java.stdout.take().unwrap());
    let answers = thread::scope(|scope| {
        scope.spawn(move || {
            for text in cases.flatten() {
                input.write_all(&u32::try_from(text.len()).unwrap().to_be_bytes()).unwrap();
                input.write_all(text.as_bytes()).unwrap();
            }
        });
        io::read_to_string(output).unwrap()
    });
    assert!(java.wait().unwrap().success());
    Some(answers.lines().map(str::to_owned).collect())
}

/// The STU3 package describes itself in an ImplementationGuide that is neither STU3 nor R4. XML cannot say
/// what JSON type an unknown element had, so this one file need only survive in its own format.
fn check_stray_guide(json: &str) -> Result<(), String> {
    let document = Document::parse(json, Format::Json, FhirVersion::Stu3).unwrap();
    assert!(!document.faults().is_empty());
    let back = document.root().write(Format::Json);
    first_difference(&independent_reading(json), &independent_reading(&back)).map_or(Ok(()), Err)
}

fn check_round_trips(version: FhirVersion) {
    let Some(files) = examples(version) else { return };
    let failure = |file: &PackageFile| {
        if (version, file.path.as_str()) == (FhirVersion::Stu3, "ig-r4.json") {
            return check_stray_guide(&file.text).err();
        }
        Some(format!("{} {}", file.path, round_trip(&file.text, version).err()?))
    };
    let failures: Vec<_> = files.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} changed:\n{}", failures.len(), failures.join("\n"));
}

fn check_with_hapi(version: FhirVersion) {
    let Some(files) = examples(version) else { return };
    let cases = files.into_iter().map(|file| {
        let xml = convert(&file.text, Format::Json, Format::Xml, version).unwrap();
        [file.path, file.text.trim_start_matches('\u{feff}').to_owned(), xml]
    });
    let Some(mut answers) = ask_hapi(version, cases) else { return };
    assert_eq!(answers.len(), package_of(version).1);
    answers.retain(|answer| !answer.starts_with("same\t"));
    println!("{} of {} needed an allowance for HAPI's parsers", answers.len(), package_of(version).1);
    answers.retain(|answer| !answer.starts_with("equivalent\t"));
    assert!(answers.is_empty(), "{} differ:\n{}", answers.len(), answers.join("\n"));
}

macro_rules! version_tests {
    ($($module:ident: $version:ident),*) => {$(
        mod $module {
            #[test]
            fn examples_survive_xml() {
                super::check_round_trips(super::FhirVersion::$version);
            }

            #[test]
            fn hapi_reads_our_xml_as_the_same_resource() {
                super::check_with_hapi(super::FhirVersion::$version);
            }
        }
    )*};
}

version_tests!(stu3: Stu3, r4: R4, r4b: R4B, r5: R5);

const WEIGHT: &str = r#"{"resourceType": "Observation", "valueQuantity": {"value": 1.50},
    "text": {"div": "<div xmlns=\"http://www.w3.org/1999/xhtml\">Light</div>"}}"#;

#[test]
fn the_comparison_notices_a_change() {
    let difference =
        |changed: &str| first_difference(&independent_reading(WEIGHT), &independent_reading(changed));
    assert_eq!(difference(WEIGHT), None);
    assert!(difference(&WEIGHT.replace("1.50", "1.5")).unwrap().starts_with(".valueQuantity.value"));
    assert!(difference(&WEIGHT.replace("1.50", "\"1.50\"")).is_some());
    assert!(difference(&WEIGHT.replace("Light", "Light ")).unwrap().starts_with(".text.div"));
}

#[test]
fn hapi_notices_a_change() {
    let xml = convert(WEIGHT, Format::Json, Format::Xml, FhirVersion::R4).unwrap();
    let variants =
        [xml.clone(), xml.replace("1.50", "1.5"), xml.replace("Light", "Heavy"), xml.replace("</text>", "")];
    let cases = variants.into_iter().map(|xml| ["weight".to_owned(), WEIGHT.to_owned(), xml]);
    let Some(answers) = ask_hapi(FhirVersion::R4, cases) else { return };
    let verdicts: Vec<_> = answers.iter().filter_map(|answer| answer.split('\t').next()).collect();
    assert_eq!(verdicts, ["same", "different", "different", "xml-refused"]);
}
