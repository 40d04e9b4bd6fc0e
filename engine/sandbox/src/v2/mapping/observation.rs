//! What an OBX and its notes say.

use assay_document::Json;
use assay_fhir::FhirVersion;
use assay_hl7v2::{Element, Error, Segment};

use super::datatypes::{UCUM, coding, concept, concept_of, decimal, hl7_system};
use super::{Mapper, list, object, put, string};
use crate::json;
use crate::v2::refusal::{Applied, Reason};
use crate::v2::{part, repetitions, text};

/// The abnormal flags that mean the same in every version of FHIR.
const FLAGS: [&str; 12] = ["L", "H", "LL", "HH", "N", "A", "AA", "S", "R", "I", "POS", "NEG"];

impl Mapper<'_> {
    /// `result` starts with the OBX.
    pub(super) fn describe(&self, observation: &mut Json, result: &[Segment<'_>]) -> Applied<()> {
        let (obx, version) = (result[0], self.state.version);
        observation.set("status", json::string(status(text(obx, 11).as_deref())));
        observation.set("code", self.required_concept(obx, 3)?);
        self.time(obx, 14)?.into_iter().for_each(|time| observation.set("effectiveDateTime", time));
        let (key, value) = self.value(obx)?;
        put(observation, key, value);
        put(observation, "referenceRange", list(object([("text", string(text(obx, 7)))])));

        let is_stu3 = version == FhirVersion::Stu3;
        let (family, name) = if is_stu3 { ("v2", "0078") } else { ("v3", "ObservationInterpretation") };
        let flag = |code: String| match FLAGS.contains(&&*code) {
            true => concept_of(coding(hl7_system(version, family, name), &code)),
            false => object([("text", string(Some(code)))]),
        };
        let mut flags = repetitions(obx, 8).filter_map(|it| flag(part(it, &[])?));
        put(observation, "interpretation", if is_stu3 { flags.next() } else { list(flags) });
        let notes = result[1..].iter().take_while(|it| it.name() == "NTE");
        let note = lines(notes.flat_map(|&nte| repetitions(nte, 3)));
        match is_stu3 {
            true => put(observation, "comment", note),
            false => put(observation, "note", list(object([("text", note)]))),
        }
        Ok(())
    }

    /// OBX-5, by the type in OBX-2. What has no counterpart in FHIR is kept as text.
    fn value(&self, obx: Segment<'_>) -> Applied<(&'static str, Option<Json>)> {
        let values: Vec<_> = repetitions(obx, 5).collect();
        let as_text = || ("valueString", lines(values.iter().copied()));
        let [value] = values[..] else { return Ok(as_text()) };
        let malformed = |error: Error| Reason::DataType.at(obx, 5, error.message);
        let amount =
            |component| part(value, &[component]).map(|it| quantity(obx, &it)).transpose().map_err(malformed);
        Ok(match text(obx, 2).as_deref().unwrap_or_default() {
            "NM" => ("valueQuantity", amount(1)?),
            "CE" | "CWE" | "CNE" | "CF" | "IS" | "ID" => {
                ("valueCodeableConcept", concept(self.state.version, value))
            }
            "DT" | "DTM" | "TS" => ("valueDateTime", self.time(obx, 5)?),
            "SN" => {
                match (part(value, &[1]).as_deref().filter(|&it| it != "="), part(value, &[3]).as_deref()) {
                    (None, None) => ("valueQuantity", amount(2)?),
                    (Some(comparator @ ("<" | "<=" | ">" | ">=")), None) => {
                        let mut limit = amount(2)?;
                        limit.iter_mut().for_each(|it| it.set("comparator", json::string(comparator)));
                        ("valueQuantity", limit)
                    }
                    (None, Some("-")) => ("valueRange", object([("low", amount(2)?), ("high", amount(4)?)])),
                    (None, Some(":" | "/")) => {
                        ("valueRatio", object([("numerator", amount(2)?), ("denominator", amount(4)?)]))
                    }
                    _ => as_text(),
                }
            }
            _ => as_text(),
        })
    }
}

/// With the units in OBX-6.
fn quantity(obx: Segment<'_>, number: &str) -> Result<Json, Error> {
    let unit = |component| part(repetitions(obx, 6).next()?, &[component]);
    let ucum = unit(1).filter(|_| unit(3).is_some_and(|system| system == "UCUM"));
    let mut quantity = json::object([("value", decimal(number)?)]);
    put(&mut quantity, "unit", string(unit(2).or(unit(1))));
    put(&mut quantity, "system", string(ucum.as_ref().map(|_| UCUM)));
    put(&mut quantity, "code", string(ucum));
    Ok(quantity)
}

fn lines<'m>(elements: impl Iterator<Item = Element<'m>>) -> Option<Json> {
    let joined = elements.map(|element| element.text()).collect::<Vec<_>>().join("\n");
    string(Some(joined.trim()).filter(|text| !text.is_empty()))
}

/// Table 0085.
fn status(code: Option<&str>) -> &'static str {
    match code.unwrap_or_default() {
        "I" | "O" => "registered",
        "P" | "R" | "S" => "preliminary",
        "F" | "U" => "final",
        "A" => "amended",
        "C" => "corrected",
        "X" => "cancelled",
        "D" | "W" => "entered-in-error",
        _ => "unknown",
    }
}
