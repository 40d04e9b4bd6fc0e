use std::collections::HashSet;
use std::fs;
use std::io::Read;

use assay_spec::{Workspace, needs};

use crate::{assay, each_message, profile, succeeds};

#[test]
fn a_drawn_seed_is_stated_and_gives_the_same_bytes_again() {
    let workspace = Workspace::default();
    let first = succeeds(&workspace, "generate message A01 R01");
    let seed: u64 = first.err.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let again = succeeds(&workspace, &format!("generate message A01 R01 --seed {seed}"));
    assert_eq!((again.out.as_str(), again.err.as_str()), (first.out.as_str(), ""));
    assert_ne!(succeeds(&workspace, &format!("generate message A01 R01 --seed {}", seed + 1)).out, first.out);
    // Whenever and wherever this runs.
    let known = succeeds(&workspace, "generate message A01 --seed 1").out;
    assert!(known.contains("|20240523060200||ADT^A01^ADT_A01|TESTM888196N1|T|2.5.1\r"), "{known}");
}

#[test]
fn each_patient_of_a_count_gets_every_event() {
    let printed =
        succeeds(&Workspace::default(), "generate message A01 A03 --count 50 --hl7-version 2.4").out;
    let distinct = |segment: &str, field: usize| {
        let lines = printed.split('\r').filter(|line| line.starts_with(segment));
        lines.map(|line| line.split('|').nth(field)).collect::<HashSet<_>>().len()
    };
    assert_eq!([distinct("PID", 3), distinct("MSH", 9), printed.matches("|T|2.4\r").count()], [50, 100, 100]);
}

#[test]
fn output_streams_and_ends_when_its_reader_does() {
    let workspace = Workspace::default();
    let mut endless =
        workspace.assay(&["generate", "message", "A01", "--count", "1000000000000"]).spawn().unwrap();
    let mut start = [0; 4];
    endless.stdout.take().unwrap().read_exact(&mut start).unwrap();
    assert_eq!((&start, endless.wait().unwrap().code()), (b"MSH|", Some(0)));
}

#[test]
fn every_form_of_output_holds_the_same_valid_messages() {
    let workspace = Workspace::default();
    let er7 = succeeds(&workspace, "generate message A01 R01 --seed 3").out;
    for out in ["new/both.xml", "positional.xml --format positional-xml", "both.hl7"] {
        succeeds(&workspace, &format!("generate message A01 R01 --seed 3 --out {out}"));
        let file = out.split(' ').next().unwrap();
        assert_eq!(workspace.read(file).starts_with("<?xml"), file.ends_with("xml"));
        assert_eq!(succeeds(&workspace, &format!("convert {file} --to er7")).out, er7, "{out}");
    }
    succeeds(&workspace, "generate message A01 R01 --seed 3 --out each/");
    assert_eq!(
        [workspace.read("each/1-ADT_A01.hl7"), workspace.read("each/2-ORU_R01.hl7")],
        *each_message(&er7)
    );
    succeeds(&workspace, "validate each new/both.xml");
}

#[test]
fn an_ambiguous_event_takes_the_usual_message_and_says_so() {
    let workspace = Workspace::default();
    let printed = succeeds(&workspace, "generate message M02 --seed 1");
    assert!(
        printed.out.contains("|MFN^M02^") && printed.err.contains("could also be MFK^M02"),
        "{}",
        printed.err
    );
    assert_eq!(succeeds(&workspace, "generate message MFK^M02 --seed 1").err, "");
}

#[test]
fn a_broken_message_is_invalid_where_it_is_said_to_be() {
    let workspace = Workspace::default();
    succeeds(&workspace, "generate message A04 --seed 1 --out whole.hl7");
    succeeds(&workspace, "validate whole.hl7 --fail-on warning");
    let said = succeeds(&workspace, "generate message A04 --seed 1 --break bad-date --out broken.hl7").err;
    let place = said.split("broken at ").nth(1).unwrap().split(':').next().unwrap();
    let verdict = assay(&workspace, "validate broken.hl7");
    assert!(
        verdict.code == 1 && verdict.out.contains(&format!("error[format] {place}")),
        "{said}{}",
        verdict.out
    );
}

#[test]
fn what_cannot_be_made_is_refused_and_an_old_file_is_kept() {
    let workspace = Workspace::default();
    workspace.write("old.hl7", "old");
    for (arguments, reason) in [
        ("A99", "has no event `A99`"),
        ("A01 --hl7-version 3", "there are 2.3, "),
        ("ACK --break bad-number", "cannot apply"),
        ("A01 --break gently", "missing-segment"),
        ("A01 --profile absent.xml", "absent.xml"),
        ("A01 --count 0", "--count"),
    ] {
        let printed = assay(&workspace, &format!("generate message {arguments} --out old.hl7"));
        assert!(printed.code == 2 && printed.err.contains(reason), "{arguments}: {}", printed.err);
        assert_eq!(workspace.read("old.hl7"), "old");
    }
}

#[test]
fn a_message_that_cannot_meet_its_profile_is_written_and_called_invalid() {
    let workspace = Workspace::default();
    for (constant, code) in [("10", 0), ("ten", 1)] {
        workspace.write("p.xml", profile(&format!("Datatype='NM' ConstantValue='{constant}'")));
        let printed = assay(&workspace, "generate message --all --profile p.xml --seed 1");
        assert!(printed.out.ends_with(&format!("ZAB|{constant}\r")));
        assert_eq!((printed.code, printed.err.contains("is not valid")), (code, code == 1));
    }
}

#[test]
fn published_profiles_give_valid_messages() {
    let Some(shared) = needs::shared("hl7v2") else { return };
    let folders = ["profiles-gazelle-ihe", "profiles-mwb-hapi", "profiles-igamt-radx-mars"];
    let entries =
        folders.iter().flat_map(|folder| fs::read_dir(shared.join(folder).join("profiles")).unwrap());
    let profiles =
        entries.map(|entry| entry.unwrap().path()).chain([shared.join("profiles-nist-syndromic/profiles")]);
    let (workspace, mut count) = (Workspace::default(), 0);
    for profile in profiles {
        let run = |line: &str| {
            let output = workspace
                .assay(&line.split(' ').collect::<Vec<_>>())
                .arg("--profile")
                .arg(&profile)
                .output()
                .unwrap();
            assert!(output.status.success(), "{line} {}\n{output:?}", profile.display());
        };
        for fill in ["required", "usual", "full"] {
            run(&format!("generate message --all --seed 1 --fill {fill} --force --out {fill}.hl7"));
        }
        run("validate required.hl7 usual.hl7 full.hl7");
        count += each_message(&workspace.read("usual.hl7")).len();
    }
    assert_eq!(count, 30);
}
