//! Nothing in the project names a person who could be real.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assay_spec::{Workspace, project};
use calamine::{Reader, Xlsx, open_workbook};
use fancy_regex::Regex;

/// What is looked for, where it stands in any text, and what shows that it is invented.
const KINDS: [(&str, &str, &str); 5] = [
    ("family name", r#"family(?: value)?\\?"?(?::|=) ?\\?["']?([A-Z](?:'?\w)*)"#, INVENTED_NAME),
    ("name in a message", r"(?:PID(?:\|[^|\r\n]*){4}|NK1\|\d*)\|([A-Za-z][\w']*)", INVENTED_NAME),
    (
        "email address",
        r"(\w+@[a-z][\w.-]*\.(?:com|org|net|edu|gov|[a-z]{2}))(?:$|[^.\w])",
        r"[@.]example\.\w+$",
    ),
    ("Social Security number", r"(?:^|[^\w-])(\d{3}-\d{2}-\d{4})(?:$|[^\w-])", "^(000|666|9)"),
    (
        "telephone number",
        r"(?:^|[^\w.-])((?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4})(?:$|[^\w.-])",
        r"555.01\d\d$",
    ),
];
/// A word that says so, the law's placeholder, an initial or two, or a plain word that a test needs.
const INVENTED_NAME: &str = r"(?i)t[eë]st|invent|imagin|example|^(doe|\w\w?|confidential|emule|former|inner|nobody|other|plantedname|proxy|value)$";

/// These test the finding of real numbers, with ones that are void or belong to a public switchboard.
const ABOUT_REAL_NUMBERS: [&str; 3] =
    ["spec/tests/identities.rs", "spec/tests/lint/personal.rs", "spec/tests/guide_suites/own_guide.rs"];
const NOT_OURS: [&str; 4] = [".git", ".assay", "target", "node_modules"];

fn suspects(text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[(&str, Regex, Regex); 5]> = LazyLock::new(|| {
        KINDS.map(|(kind, place, invented)| (kind, Regex::new(place).unwrap(), Regex::new(invented).unwrap()))
    });
    let mut found = Vec::new();
    for (kind, place, invented) in &*PATTERNS {
        let values = place.captures_iter(text).map(|captures| captures.unwrap()[1].to_owned());
        found.extend(
            values.filter(|value| !invented.is_match(value).unwrap()).map(|it| format!("{kind} {it}")),
        );
    }
    found
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let ours = entries.filter(|path| !NOT_OURS.iter().any(|name| path.ends_with(name)));
    ours.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// A spreadsheet's cells under a heading that says `family` or `last` are family names.
fn text_of(file: &Path) -> Option<String> {
    if file.extension().is_none_or(|extension| extension != "xlsx") {
        return fs::read_to_string(file).ok();
    }
    let mut text = String::new();
    for (_, sheet) in open_workbook::<Xlsx<_>, _>(file).unwrap().worksheets() {
        let headings = sheet.headers().unwrap_or_default();
        for (heading, cell) in sheet.rows().skip(1).flat_map(|row| headings.iter().zip(row)) {
            let is_name = ["family", "last"].iter().any(|word| heading.to_lowercase().contains(word));
            text += &format!("{}: {cell}\n", if is_name { "family" } else { "cell" });
        }
    }
    Some(text)
}

#[test]
fn every_identity_in_the_project_is_visibly_invented() {
    let mut found = Vec::new();
    for file in files(project()).iter().filter(|file| !ABOUT_REAL_NUMBERS.iter().any(|it| file.ends_with(it)))
    {
        for (line, number) in text_of(file).unwrap_or_default().lines().zip(1..) {
            found.extend(
                suspects(line).iter().map(|suspect| format!("{}:{number}: {suspect}", file.display())),
            );
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_identity_that_could_be_real_is_found_and_an_invented_one_is_not() {
    for (real, invented) in [
        (r#"{"family": "Plausible"}"#, r#"{"family": "Testpatient"}"#),
        (r#"<family value="Plausible"/>"#, r#"<family value="Invented"/>"#),
        ("name: [{family: Plausible}]", "name: [{family: Doe}]"),
        ("PID|1||7||Plausible^A", "PID|1||7||Testone^A"),
        ("NK1|1|Plausible^A", "NK1|1|Testkin^A"),
        ("nobody@iana.org", "nobody@example.org"),
        ("078-05-1120", "000-05-1120"),
        ("(202) 456-1414", "(202) 555-0142"),
    ] {
        assert_eq!((suspects(real).len(), suspects(invented).len()), (1, 0), "{real}");
    }
}

/// The linter knows the check digits of national identifiers, and each country's numbers for fiction.
#[test]
fn the_linter_finds_no_real_number_in_the_shipped_suites() {
    let folders = project().join("testscripts").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for suite in folders.chain([project().join("cli/starter")]) {
        let workspace = Workspace::default();
        let lint = workspace.finished(workspace.assay(&["lint"]).arg(suite).output().unwrap());
        assert_eq!(lint.code, 0, "{}", lint.console);
        assert!(
            !["real-identifier", "real-telephone"].iter().any(|code| lint.console.contains(code)),
            "{}",
            lint.console
        );
    }
}
