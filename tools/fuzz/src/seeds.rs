//! Seeds and words, gathered from the project's own files.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use fancy_regex::{Captures, Regex};

use crate::Parser;

const LONGEST_SEED: usize = 8192;
const LONGEST_WORD: usize = 32;

impl Parser {
    pub fn seeds(&self) -> io::Result<BTreeSet<String>> {
        let seeds = texts(self.samples)?.into_iter().filter_map(|text| (self.seed)(&text));
        Ok(seeds.filter(|seed| seed.len() <= LONGEST_SEED).collect())
    }

    pub fn words(&self) -> io::Result<BTreeSet<String>> {
        let is_word = |text: &String| (1..=LONGEST_WORD).contains(&text.len()) && !text.contains(' ');
        Ok(texts(self.source)?.into_iter().filter(is_word).collect())
    }
}

fn texts(paths: &[&str]) -> io::Result<Vec<String>> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pending: Vec<_> = paths.iter().map(|path| project.join(path)).collect();
    let mut texts = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                pending.push(entry?.path());
            }
            continue;
        }
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("rs") => texts.extend(strings_of_rust(&fs::read_to_string(path)?)),
            Some("json" | "xml" | "hl7") => texts.push(fs::read_to_string(path)?),
            _ => {}
        }
    }
    Ok(texts)
}

fn strings_of_rust(source: &str) -> Vec<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r##"(?s)'\\?"'|r#"(.*?)"#|\br"([^"]*)"|"((?:[^"\\]|\\.)*)""##).expect("it is fixed")
    });
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(x\w\w|.)").expect("it is fixed"));
    let unescape = |escape: &Captures<'_, str>| match &escape[1] {
        "n" => "\n".to_owned(),
        "r" => "\r".to_owned(),
        other => {
            let byte = other.strip_prefix('x').and_then(|digits| u8::from_str_radix(digits, 16).ok());
            byte.map_or_else(|| other.to_owned(), |byte| char::from(byte).into())
        }
    };
    let content = |literal: Captures<'_, str>| match literal.get(1).or(literal.get(2)) {
        Some(raw) => Some(raw.as_str().to_owned()),
        None => Some(ESCAPE.replace_all(literal.get(3)?.as_str(), unescape).into_owned()),
    };
    LITERAL.captures_iter(source).flatten().filter_map(content).collect()
}
