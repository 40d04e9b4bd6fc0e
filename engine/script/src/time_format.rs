//! Formats of dates and times: those of .NET, and `HL7` and `FHIR`.

use std::fmt::Write;

use assay_hl7v2::Timestamp;
use chrono::format::{Parsed, StrftimeItems};
use chrono::{DateTime, FixedOffset, Timelike};

use crate::TimeZone;

type Time = DateTime<FixedOffset>;

/// How HL7 v2 writes a time, for `strftime`.
pub const V2_TIME: &str = "%Y%m%d%H%M%S%z";
/// In .NET, `49` is 2049 and `50` is 1950.
const LAST_SHORT_YEAR: i32 = 49;
const STANDARD_FORMATS: [(&str, &str); 11] = [
    ("d", "MM/dd/yyyy"),
    ("D", "dddd, dd MMMM yyyy"),
    ("g", "MM/dd/yyyy HH:mm"),
    ("G", "MM/dd/yyyy HH:mm:ss"),
    ("o", "yyyy-MM-ddTHH:mm:ss.fffffffzzz"),
    ("O", "yyyy-MM-ddTHH:mm:ss.fffffffzzz"),
    ("s", "yyyy-MM-ddTHH:mm:ss"),
    ("t", "HH:mm"),
    ("T", "HH:mm:ss"),
    ("u", "yyyy-MM-dd HH:mm:ssZ"),
    ("FHIR", "yyyy-MM-ddTHH:mm:sszzz"),
];

pub fn write(time: Time, format: &str) -> Result<String, String> {
    let mut text = String::new();
    let written = write!(text, "{}", time.format(&strftime(format, Some(time))?));
    written.map(|()| text).map_err(|_| format!("`{format}` is no format of a date"))
}

/// Between `HL7` and `FHIR`, a date stays a date.
pub fn convert(text: &str, from: &str, to: &str, zone: TimeZone) -> Result<String, String> {
    let stamp = match from {
        "HL7" => text.parse().map_err(|fault| format!("{fault}"))?,
        "FHIR" => Timestamp::from_iso(text).map_err(|fault| fault.message)?,
        _ => read_as(text, from)?,
    };
    let offset = stamp.offset().or_else(|| Some(*zone.instant(stamp.local())?.offset()));
    let time = offset.and_then(|offset| stamp.local().and_local_timezone(offset).single());
    match to {
        "HL7" => Ok(stamp.to_string()),
        "FHIR" => stamp.to_iso_date_time(offset).map_err(|fault| fault.message),
        _ => write(time.ok_or_else(|| format!("`{text}` is no time in this zone"))?, to),
    }
}

fn read_as(text: &str, format: &str) -> Result<Timestamp, String> {
    let unlike = |cause: &dyn std::fmt::Display| format!("`{text}` is not written as `{format}`: {cause}");
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(&strftime(format, None)?))
        .map_err(|it| unlike(&it))?;
    if let Some(year) = parsed.year_mod_100() {
        let _ = parsed.set_year_div_100(if year > LAST_SHORT_YEAR { 19 } else { 20 });
    }
    let mut v2 = parsed.to_naive_date().map_err(|cause| unlike(&cause))?.format("%Y%m%d").to_string();
    if parsed.hour_mod_12().is_some() {
        let _ = (parsed.set_minute(0), parsed.set_ampm(false));
        v2 += &parsed.to_naive_time().map_err(|cause| unlike(&cause))?.format("%H%M%S").to_string();
        v2.extend(parsed.to_fixed_offset().map(|offset| offset.to_string().replace(':', "")));
    }
    v2.parse().map_err(|cause| unlike(&cause))
}

/// What the library cannot write is filled in from `time`, and then cannot be read.
fn strftime(format: &str, time: Option<Time>) -> Result<String, String> {
    if format == "HL7" {
        return Ok(V2_TIME.into());
    }
    let standard = STANDARD_FORMATS.iter().find(|(name, _)| *name == format);
    let (mut rest, mut out) = (standard.map_or(format, |(_, custom)| custom), String::new());
    while let Some(letter) = rest.chars().next() {
        let mut count = rest.len() - rest.trim_start_matches(letter).len();
        let fraction = || time.map(|time| format!("{:09}", time.nanosecond())[..count.min(9)].to_owned());
        let hours = || time.map(|time| time.offset().local_minus_utc() / 3600);
        let known = match (letter, count) {
            ('Y' | 'D', 2..) => {
                return Err(format!(
                    "in the format `{format}`, write the year as `yyyy` and the day as `dd`"
                ));
            }
            ('y', 1) => Some("%-y".into()),
            ('y', 2) => Some("%y".into()),
            ('y', _) => Some("%Y".into()),
            ('M', _) => Some(["%-m", "%m", "%b", "%B"][count.min(4) - 1].into()),
            ('d', _) => Some(["%-d", "%d", "%a", "%A"][count.min(4) - 1].into()),
            ('H' | 'h' | 'm' | 's', _) => {
                let own = if letter == 'h' { 'I' } else { letter.to_ascii_uppercase() };
                Some(format!("%{}{own}", if count == 1 { "-" } else { "" }))
            }
            ('t', 1) => time.map(|time| if time.hour12().0 { "P" } else { "A" }.into()),
            ('t', _) => Some("%p".into()),
            ('f' | 'F', _) if time.is_none() && drop_dot(&mut out) => Some("%.f".into()),
            ('f', _) => fraction().or(Some(format!("%{count}f")).filter(|_| count % 3 == 0)),
            ('F', _) => fraction()
                .map(|digits| digits.trim_end_matches('0').to_owned())
                .inspect(|it| _ = it.is_empty() && drop_dot(&mut out)),
            ('z', 1) => hours().map(|hours| format!("{hours:+}")).or(Some("%#z".into())),
            ('z', 2) => hours().map(|hours| format!("{hours:+03}")).or(Some("%#z".into())),
            ('z' | 'K', _) => Some(if time.is_some() { "%:z" } else { "%#z" }.into()),
            ('%', _) => Some(String::new()),
            ('\\', _) => rest[1..].chars().next().map(|next| {
                count = 1 + next.len_utf8();
                next.to_string().replace('%', "%%")
            }),
            ('\'' | '"', _) => rest[1..].split_once(letter).map(|(quoted, _)| {
                count = quoted.len() + 2;
                quoted.replace('%', "%%")
            }),
            _ => Some(rest[..count].to_owned()),
        };
        out += &known.ok_or_else(|| format!("the format `{format}` cannot be used at `{rest}`"))?;
        rest = &rest[count..];
    }
    Ok(out)
}

fn drop_dot(text: &mut String) -> bool {
    text.ends_with('.') && text.pop().is_some()
}
