//! The profiles that a resource is held to without being asked: those that it claims, and the vital signs.

use assay_definitions::{CORE, Structure, Unavailable, is_version, split_canonical};
use assay_fhir::Node;

use crate::finding::Kind;
use crate::walk::Walk;

const NOT_A_PROFILE: Kind = Kind::error("profile-claim", "invalid");
const OTHER_VERSION: Kind = Kind::not_checked("profile-other-version");

/// Each vital sign's profile, with the LOINC and the SNOMED CT codes that mean that sign.
const VITAL_SIGNS: [(&str, &str, &str); 10] = [
    ("vitalspanel", "85353-1", "46680005"),
    (
        "resprate",
        "9279-1 11291-2 19840-8 33438-3 76170-0 76171-8 76172-6 76270-8",
        "86290005 271306003 271625008",
    ),
    (
        "heartrate",
        "8867-4 8886-4 8889-8 8890-6 8891-4 8892-2 8893-0 11328-2 40443-4 55425-3 60978-4 68999-2 69000-8 73795-7 73799-9 76476-1 76477-9",
        "249043002 251670001 399017001 429525003 429614003 444981005",
    ),
    (
        "oxygensat",
        "2708-6 2709-4 2710-2 2713-6 19224-5 20564-1 51733-4 59408-5 59417-6 89276-0 97549-0",
        "431314004 442476006",
    ),
    (
        "bodytemp",
        "8310-5 8309-7 8328-7 8329-5 8330-3 8331-1 8332-9 8333-7 8334-5 60834-9 60835-6 60836-4 60838-0 60955-2 61009-7 \
         75539-7 75987-8 76010-8 76011-6 76278-1 91371-5 98657-0 98663-8",
        "276885007 300076005 307047009 364246006 386725007 415882003 415929009 415945006 415974002 431598003 698831002 \
         698832009 708499008 1222808002",
    ),
    (
        "bodyheight",
        "8302-2 3137-7 3138-5 8306-3 8308-9",
        "50373000 1153637007 1162392001 1162417005 1162418000 1162419008 1230278008",
    ),
    ("headcircum", "9843-4 8287-5", "169876006 363811000 363812007 1269262007"),
    (
        "bodyweight",
        "29463-7 3141-9 3142-7 8350-1 8351-9 75292-3 79348-9",
        "424927000 425024002 735395000 784399000 1162415002 1162416001",
    ),
    ("bmi", "39156-5 89270-3", "60621009"),
    (
        "bp",
        "85354-9 8459-0 8480-6 35094-2 55284-4 76534-7",
        "163033001 163035008 251076008 271649006 271650006 386534000 386536003 399304008 407554009 407556006 716579001",
    ),
];

pub(super) fn check_claims<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    for claim in resource.children_named("meta").flat_map(|meta| meta.children_named("profile")) {
        let Some(canonical) = claim.value() else { continue };
        let is_a = |resource_type: &&str| walk.definitions().resource(resource_type, canonical).is_ok();
        match walk.validator.profiles.named(canonical) {
            // A resource that meets one version of a profile need not meet another.
            Ok(profile) if let Some(other) = other_version(canonical, &profile.structure) => {
                let message = format!(
                    "the profile that it claims is not checked: it names {canonical}, and the version at hand is {other}"
                );
                walk.report(OTHER_VERSION, claim, message);
            }
            Ok(profile) => walk.apply(resource, profile.root()),
            Err(Unavailable::Unknown(_))
                if let Some(other) = ["ValueSet", "CodeSystem"].into_iter().find(is_a) =>
            {
                walk.report(NOT_A_PROFILE, claim, format!("{canonical} is a {other}, and not a profile"));
            }
            Err(cause) => walk.report_unavailable(claim, "the profile that it claims", &cause),
        }
    }
}

/// The version of a profile that stands in for the one that was asked for. FHIR's own go with the version of the data.
fn other_version<'s>(canonical: &str, found: &'s Structure) -> Option<&'s str> {
    let asked = split_canonical(canonical).1.filter(|_| !found.resource.is_built_in())?;
    found.version.as_deref().filter(|version| !is_version(version, asked))
}

/// <https://hl7.org/fhir/observation-vitalsigns.html>
pub(super) fn check_vital_sign<'a>(walk: &Walk<'a>, observation: Node<'a>) {
    let codings = || observation.children_named("code").flat_map(|code| code.children_named("coding"));
    let has = |system: &str, codes: &str| {
        let own = codings()
            .filter(|coding| coding.child_value("system") == Some(system))
            .filter_map(|coding| coding.child_value("code"));
        own.into_iter().any(|own| codes.contains(own) && codes.split_whitespace().any(|code| code == own))
    };
    let by_loinc = VITAL_SIGNS.iter().find(|(_, loinc, _)| has("http://loinc.org", loinc));
    let sign =
        by_loinc.or_else(|| VITAL_SIGNS.iter().find(|(.., snomed)| has("http://snomed.info/sct", snomed)));
    // Not every version has a profile for every sign.
    if let Some(profile) =
        sign.and_then(|(name, ..)| walk.validator.profiles.named(&format!("{CORE}{name}")).ok())
    {
        walk.apply(observation, profile.root());
    }
}
