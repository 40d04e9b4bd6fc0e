use assay_document::{LineIndex, Position, SyntaxError};
use proptest::prelude::*;

#[test]
fn a_bom_takes_no_column_and_crlf_is_one_break() {
    let index = LineIndex::new("\u{feff}é=1\r\nb");
    assert_eq!(index.position(3), Position { line: 1, column: 1 });
    assert_eq!(index.position(5), Position { line: 1, column: 2 });
    assert_eq!(index.position(9), Position { line: 2, column: 1 });
    assert_eq!(index.position(usize::MAX), Position { line: 2, column: 2 });
}

#[test]
fn an_error_names_its_place_and_any_file() {
    let error = SyntaxError::at("a\nbc", 3, "bad");
    assert_eq!(error.to_string(), "bad (line 2, column 2)");
    let error = SyntaxError { file: Some("x.yaml".into()), ..error };
    assert_eq!(error.to_string(), "bad (line 2, column 2 of x.yaml)");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn positions_match_counting_by_hand(text in "[aé😀\n]{0,200}") {
        let index = LineIndex::new(&text);
        let mut expected = Position::default();
        for (offset, character) in text.char_indices() {
            prop_assert_eq!(index.position(offset), expected);
            expected.column += 1;
            if character == '\n' {
                expected = Position { line: expected.line + 1, column: 1 };
            }
        }
    }
}
