use crate::*;

fn after(segments: &str, at: &str, value: &str) -> String {
    let mut message = message(segments);
    message.set(&path(at), value).unwrap();
    message.text()[HEADER.len() + 1..].trim_end().to_owned()
}

#[test]
fn setting_changes_one_place_and_grows_the_segment() {
    assert_eq!(after("PID|a~b|c^^", "PID.1", "Doe^Jo"), "PID|Doe^Jo~b|c^^");
    assert_eq!(after("PID|a~b|c", "PID.1", "x~y~z"), "PID|x~y~z|c");
    assert_eq!(after("PID|a|c", "PID.1[3].2.2", "x"), "PID|a~~^&x|c");
    assert_eq!(after("PID", "PID.3.2", "a\rb"), "PID|||^a\\X0D\\b");
    assert_eq!(after("PID|a\rNTE|1", "PID", "PID|z"), "PID|z\rNTE|1");
    assert_eq!(after("OBX|a~b\rOBX|c", "OBX[*].1[*].2", "x"), "OBX|a^x~b^x\rOBX|c^x");
    assert_eq!(after("OBX|a", "OBX[2].2", "x"), "OBX|a\rOBX||x");
    assert_eq!(after("OBX|a", "NTE[*].2", "x"), "OBX|a");
}

#[test]
fn setting_refuses_what_would_move_other_values() {
    let mut message = message("PID|a");
    let before = message.bytes().clone();
    assert_fails(message.set(&path("PID.1.1"), "a^b"), "write \\S\\");
    assert_fails(message.set(&path("PID.1"), "a|b"), "cannot hold |");
    assert_fails(message.set(&path("MSH.2"), "x"), "delimiters");
    assert_fails(message.set(&path("MSH[2].4"), "x"), "has 1 MSH segments");
    assert_fails(message.set(&path("BHS.4"), "x"), "has 0 BHS segments");
    assert_fails(message.set(&path("PID[3].1"), "x"), "has 1 PID");
    assert_fails(message.set(&path("PID"), "NTE|1"), "starts with PID|");
    assert_eq!(message.bytes(), &before);
}

#[test]
fn setting_leaves_the_layout_alone() {
    let mut message = parse(format!("\u{feff}{HEADER}\r\n\r\nPID|1"));
    message.set(&path("MSH.10"), "ID2").unwrap();
    message.set_text(&path("ZZZ.1"), "a^b").unwrap();
    let expected = format!("\u{feff}{}\r\n\r\nPID|1\r\nZZZ|a\\S\\b", HEADER.replace("ID1", "ID2"));
    assert_eq!(message.bytes(), expected.as_bytes());
}

#[test]
fn a_copied_value_takes_the_delimiters_of_its_destination() {
    let mut custom = parse("MSH#$%!@#\rPID#Do!F!e$a^b!.br!@c\r");
    let mut standard = message("PID");
    standard.copy(&path("PID.2"), &custom.element(&path("PID.1")).unwrap()).unwrap();
    assert_eq!(standard.raw(&path("PID.2")), Some(r"Do#e^a\S\b\.br\&c"));
    custom.copy(&path("PID.2"), &standard.element(&path("PID.2")).unwrap()).unwrap();
    assert_eq!(custom.raw(&path("PID.2")), custom.raw(&path("PID.1")));
}
