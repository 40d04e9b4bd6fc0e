use assay_document::{Json, JsonPath, MAX_DEPTH};

const SHOP: &str = r#"{
  "owner": {"name": "Ann", "first-day": "Monday", "id": "o"},
  "id": "shop",
  "limit": 2,
  "books": [
    {"title": "It's", "price": 1.50, "tags": ["a", "b"], "code": "x.1", "parts": [{"n": 1}]},
    {"title": "Say \"two\"", "price": 1e2, "tags": ["c"], "code": "x-1", "parts": [{"n": 2}]},
    {"title": "Three\\", "price": 3, "sold-out": true}
  ]
}"#;

#[track_caller]
fn check(path: &str, expected: &str) {
    let shop = Json::parse(SHOP).unwrap();
    let found = JsonPath::compile(path).unwrap().select(&shop).unwrap();
    assert_eq!(found.iter().map(|value| value.to_string()).collect::<Vec<_>>().join(" "), expected, "{path}");
}

#[test]
fn the_root_sign_is_optional() {
    for path in ["$.owner.name", ".owner.name", "owner.name", "['owner'][\"name\"]", "$.['owner'].name"] {
        check(path, r#""Ann""#);
    }
    check(".name", "");
    check("owner.first-day", r#""Monday""#);
}

#[test]
fn numbers_stay_as_written_and_compare_by_value() {
    check("books[*].price", "1.50 1e2 3");
    check("books[?(@.price == 100)].price", "1e2");
    check("books[?(@.price == 101)].price", "");
    check("books[?@.price < $.limit].price", "1.50");
}

#[test]
fn results_come_once_and_in_document_order() {
    check("$..id", r#""o" "shop""#);
    check("books[2, 0, 0].price", "1.50 3");
    check("books[-1].price", "3");
    check("books[1:].price", "1e2 3");
    check("books[3].price", "");
}

#[test]
fn a_name_looks_into_each_item_of_an_array() {
    check("books.parts.n", "1 2");
    check("books.parts.m", "");
    check("books[0]/price", "1.50");
}

#[test]
fn a_filter_on_an_object_tests_that_object() {
    check("owner[?(@.name == 'Ann')].id", r#""o""#);
    check("owner[?(@.name == 'Bob')].id", "");
    check("$..[?(@.n == 2)].n", "2");
    check("$..[?(@.n == 3)].n", "");
}

#[test]
fn filters_combine() {
    check("books.[?(@.price > 1 && !(@.code == 'x.1' || @.sold-out))].price", "1e2");
    check("books[?(!@.tags)].price", "3");
    check("books[?(@.parts[?(@.n === 2)])].price", "1e2");
    check("books[?(@.parts[?(@.n === 3)])].price", "");
}

#[test]
fn quoted_text_is_never_rewritten() {
    check(r"books[?(@.title == 'It\'s')].price", "1.50");
    check(r#"books[?(@.title == 'Say "two"')].price"#, "1e2");
    check(r"books[?(@.title == 'Three\\')].price", "3");
    check("books[?(@.title == ' in [1] .length() ')].price", "");
}

#[test]
fn membership() {
    check("books[?(@.code in ['x-1', 'y'])].price", "1e2");
    check("books[?(@.code in ['y'])].price", "");
    check("books[?(@.code in [])].price", "");
    check("books[?(@.price nin [3, 100] && @.code)].price", "1.50");
}

#[test]
fn a_pattern_must_match_the_whole_text() {
    check(r"books[?(@.code =~ /x\.\d/)].price", "1.50");
    check("books[?(@.code =~ /X.1/i)].price", "1.50 1e2");
    check("books[?(@.code =~ /X.1/)].price", "");
    check("books[?(@.code =~ /x/)].price", "");
    check("books[?search(@.code, '-')].price", "1e2");
}

#[test]
fn length_is_a_size_or_a_number_of_matches() {
    check("books.length()", "3");
    check("books[0].tags.length()", "2");
    check("owner.name.length()", "3");
    check("missing.length()", "");
    check("books[?(@.price == 3)].length()", "1");
    check("books[?(@.price == 4)].length()", "0");
    check("books[?(@.tags.length() == 1)].price", "1e2");
}

#[test]
fn what_cannot_be_honoured_is_an_error() {
    let deep = format!("a[?{}@.b{}]", "(".repeat(10_000), ")".repeat(10_000));
    for path in [
        "",
        "a.",
        "a b",
        "a[",
        "a['b",
        "a[1-2]",
        "a[(@.length-1)]",
        "a.max()",
        "a.length().b",
        "a[?(@.b size 2)]",
        "a[?(@.b = 2)]",
        "a[?(@.b == two)]",
        "a[?(@.b[*] == 2)]",
        "a[?(@.b in @.c)]",
        "a[?(@.b =~ /(/)]",
        "a[?match(@.b, '(')]",
        "a[?(@.b.length())]",
        "{any}a",
        &deep,
    ] {
        assert!(JsonPath::compile(path).is_err(), "{path:.40}");
    }
}

#[test]
fn repeated_descent_into_the_deepest_document_stays_small() {
    let depth = MAX_DEPTH - 1;
    let json = Json::parse(&format!("{}1{}", "[".repeat(depth), "]".repeat(depth))).unwrap();
    assert_eq!(JsonPath::compile("$..*..*..*..*").unwrap().select(&json).unwrap().len(), depth - 3);
}
