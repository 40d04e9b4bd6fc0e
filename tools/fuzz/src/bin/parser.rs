//! The fuzzer's target. `$PARSER` names the parser, so that one build serves them all.

#![no_main]

use std::sync::LazyLock;

use assay_fuzz::{PARSERS, Parser};

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").expect("$PARSER names a parser");
    PARSERS.iter().find(|parser| parser.name == name).expect("$PARSER is one that `seeds` writes")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    (PARSER.check)(input);
});
