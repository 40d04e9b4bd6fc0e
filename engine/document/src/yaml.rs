//! YAML, read from the parser's events into the JSON tree so that scalars stay as written.

use std::collections::{HashMap, HashSet};
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, Tag};

use crate::position::bom_length;
use crate::{Json, JsonValue, MAX_DEPTH, Member, SyntaxError, is_json_number};

/// Gives the text of an included file, or the reason why it may not be read.
pub type Include<'r> = &'r mut dyn FnMut(&Path) -> Result<String, String>;

/// Text that is pasted from a web page or a chat has these.
const NO_BREAK_SPACE: char = '\u{a0}';
const NOT_A_SPACE: &str = "there is a no-break space (U+00A0) here, where YAML needs a plain one";

const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_INCLUDES: usize = 10_000;
/// What aliases and includes may add to one document, in bytes of memory.
const MAX_EXPANSION: usize = 128 << 20;

impl Json {
    /// Reads the one YAML document in `text`, which came from `path`. Offsets are in `text`; included
    /// content takes the offset of its `!include`. `include` gets each included path, joined to the
    /// including file's folder.
    pub fn from_yaml(text: &str, path: &Path, include: Include<'_>) -> Result<Json, SyntaxError> {
        let mut shared = Shared { include, chain: vec![normalize(path)], includes: 0, expansion: 0 };
        read_document(text, &mut shared, 0)
    }
}

/// What a document has in common with the files that it includes.
struct Shared<'r> {
    include: Include<'r>,
    /// The files being read, outermost first.
    chain: Vec<PathBuf>,
    includes: usize,
    expansion: usize,
}

struct Reader<'a, 's, 'r> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Json>,
    shared: &'s mut Shared<'r>,
}

fn read_document(text: &str, shared: &mut Shared<'_>, depth: usize) -> Result<Json, SyntaxError> {
    let parser = Parser::new_from_str(&text[bom_length(text)..]);
    let mut reader = Reader { text, parser, anchors: HashMap::new(), shared };
    let mut document = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(document.unwrap_or_default()),
            (event, offset) if event.is_node() => {
                let value = reader.node(event, offset, depth)?;
                match document {
                    None => document = Some(value),
                    // A closing `---` opens an empty document, which is harmless.
                    Some(_) if value.is_null() => {}
                    Some(_) => return Err(reader.error(offset, "a file may hold only one YAML document")),
                }
            }
            _ => {}
        }
    }
}

impl<'a> Reader<'a, '_, '_> {
    fn next(&mut self) -> Result<(Event<'a>, usize), SyntaxError> {
        let skipped = bom_length(self.text);
        loop {
            match self.parser.next() {
                Some(Ok((event, span))) => {
                    let closes = matches!(
                        event,
                        Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. }
                    );
                    if closes || event.is_node() {
                        return Ok((event, skipped + span.start.byte_offset().unwrap_or_default()));
                    }
                }
                Some(Err(error)) => {
                    let offset = skipped + error.marker().byte_offset().unwrap_or_default();
                    // The parser reads ahead in `{…}`, and so meets its own limit before we meet ours.
                    return Err(match error.kind() {
                        ErrorKind::RecursionLimitExceeded => crate::too_deep(self.text, offset),
                        _ => match self.no_break_space_near(offset) {
                            Some(at) => self.error(at, format!("{}; {NOT_A_SPACE}", error.info())),
                            None => self.error(offset, error.info()),
                        },
                    });
                }
                None => return Err(self.error(self.text.len(), "the text ends too early")),
            }
        }
    }

    fn node(&mut self, event: Event<'a>, offset: usize, depth: usize) -> Result<Json, SyntaxError> {
        let anchor = event.anchor_id();
        let includes = event.tag().is_some_and(|tag| tag.parts() == ("!", "include"));
        if let Some(tag) = event.tag().filter(|tag| tag.is_custom() && !includes) {
            return Err(self.error(offset, format!("the tag `{}` is not known", tag.original())));
        }
        let value = match event {
            Event::Scalar { value, .. } if includes => self.include(&value, offset, depth)?,
            _ if includes => return Err(self.error(offset, "`!include` takes one path")),
            Event::Scalar { value, style, tag, .. } => scalar(&value, style, tag.as_deref()),
            Event::Alias { anchor_id, .. } => {
                let Some(target) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(self.error(offset, "an alias cannot stand inside what it refers to"));
                };
                self.charge(&target, offset, depth)?;
                target.value
            }
            _ if depth >= MAX_DEPTH => return Err(crate::too_deep(self.text, offset)),
            Event::SequenceStart { .. } => self.sequence(depth + 1)?,
            Event::MappingStart { .. } => self.mapping(depth + 1)?,
            _ => return Err(self.error(offset, "expected a value")),
        };
        let json = Json { value, offset };
        if let Some(anchor) = anchor {
            self.charge(&json, offset, depth)?;
            self.anchors.insert(anchor, json.clone());
        }
        Ok(json)
    }

    fn sequence(&mut self, depth: usize) -> Result<JsonValue, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(JsonValue::Array(items)),
                (event, offset) => items.push(self.node(event, offset, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<JsonValue, SyntaxError> {
        let mut members = Vec::new();
        let mut taken = HashSet::new();
        loop {
            let (event, key_offset) = self.next()?;
            let (key, merges) = match (&event, event.scalar()) {
                (Event::MappingEnd { .. }, _) => break,
                (_, Some((key, ScalarStyle::Plain { .. }))) if key.starts_with(NO_BREAK_SPACE) => {
                    return Err(self.error(key_offset, NOT_A_SPACE));
                }
                (_, Some((key, style))) => {
                    (key.to_owned(), key == "<<" && matches!(style, ScalarStyle::Plain { .. }))
                }
                _ => {
                    return Err(
                        self.error(key_offset, "a key must be text; quote a value that starts with `{`")
                    );
                }
            };
            let (event, offset) = self.next()?;
            let value = self.node(event, offset, depth)?;
            if merges {
                members.extend(self.merged_members(value)?.into_iter().map(|member| (member, true)));
            } else if taken.insert(key.clone()) {
                members.push((Member { key, key_offset, value }, false));
            } else {
                return Err(self.error(key_offset, format!("the key `{key}` appears twice")));
            }
        }
        // A mapping's own keys beat merged ones, and an earlier merge beats a later one.
        members.retain(|(member, merged)| !merged || taken.insert(member.key.clone()));
        Ok(JsonValue::Object(members.into_iter().map(|(member, _)| member).collect()))
    }

    fn merged_members(&self, source: Json) -> Result<Vec<Member>, SyntaxError> {
        let sources = if let JsonValue::Array(items) = source.value { items } else { vec![source] };
        let mut merged = Vec::new();
        for source in sources {
            let JsonValue::Object(members) = source.value else {
                return Err(self.error(source.offset, "`<<` takes a mapping or a list of mappings"));
            };
            merged.extend(members);
        }
        Ok(merged)
    }

    fn include(&mut self, written: &str, offset: usize, depth: usize) -> Result<JsonValue, SyntaxError> {
        let text = self.text;
        let refuse = |why: &str| SyntaxError::at(text, offset, format!("cannot include `{written}`: {why}"));
        let folder = self.shared.chain.last().and_then(|file| file.parent()).unwrap_or(Path::new(""));
        let path = normalize(&folder.join(written.replace('\\', MAIN_SEPARATOR_STR)));
        self.shared.includes += 1;
        if self.shared.chain.contains(&path) {
            return Err(refuse("it includes itself"));
        } else if self.shared.chain.len() > MAX_INCLUDE_DEPTH {
            return Err(refuse(&format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")));
        } else if self.shared.includes > MAX_INCLUDES {
            return Err(refuse(&format!("there are more than {MAX_INCLUDES} includes")));
        }
        let content = (self.shared.include)(&path).map_err(|why| refuse(&why))?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        self.shared.chain.push(path.clone());
        let read = match extension.to_str() {
            Some("yaml" | "yml") => read_document(&content, self.shared, depth),
            Some("json") => Json::parse(&content),
            _ => Ok(JsonValue::String(content[bom_length(&content)..].to_owned()).into()),
        };
        self.shared.chain.pop();
        let mut json = read.map_err(|error| SyntaxError { file: error.file.or(Some(path)), ..error })?;
        self.charge(&json, offset, depth)?;
        move_to(&mut json, offset);
        Ok(json.value)
    }

    /// Counts a copy of `json`, placed at `depth`, against the limits.
    fn charge(&mut self, json: &Json, offset: usize, depth: usize) -> Result<(), SyntaxError> {
        let (size, height) = measure(json);
        self.shared.expansion += size;
        if depth + height > MAX_DEPTH {
            Err(crate::too_deep(self.text, offset))
        } else if self.shared.expansion > MAX_EXPANSION {
            let limit = MAX_EXPANSION >> 20;
            Err(self.error(offset, format!("aliases and includes expand to more than {limit} MB")))
        } else {
            Ok(())
        }
    }

    /// One that stands for a space of the syntax, on the line of a fault or on the one before.
    fn no_break_space_near(&self, offset: usize) -> Option<usize> {
        let (before, after) = self.text.split_at_checked(offset)?;
        let start = before.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
        let lines = &self.text[start..offset + after.find('\n').unwrap_or(after.len())];
        let is_syntax = |at: &usize| lines[..*at].trim_end_matches(' ').ends_with([':', '-', '\n']);
        lines.match_indices(NO_BREAK_SPACE).map(|(at, _)| at).find(is_syntax).map(|at| start + at)
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, offset, message)
    }
}

/// A plain scalar is a number or Boolean only if JSON spells it the same way, so no text is lost.
fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> JsonValue {
    let is_text =
        tag.map_or(!matches!(style, ScalarStyle::Plain { .. }), |tag| tag.is_yaml_core_schema_tag("str"));
    match text {
        _ if is_text => JsonValue::String(text.to_owned()),
        "" | "~" | "null" => JsonValue::Null,
        "true" | "false" => JsonValue::Bool(text == "true"),
        _ if is_json_number(text) => JsonValue::Number(text.to_owned()),
        _ => JsonValue::String(text.to_owned()),
    }
}

/// The memory that a tree takes, roughly, and its levels of nesting.
fn measure(json: &Json) -> (usize, usize) {
    let add = |(size, height): (usize, usize), key: &str, child: &Json| {
        let (child_size, child_height) = measure(child);
        (size + key.len() + child_size, height.max(child_height + 1))
    };
    let own = size_of::<Member>();
    match &json.value {
        JsonValue::Array(items) => items.iter().fold((own, 1), |sum, item| add(sum, "", item)),
        JsonValue::Object(members) => {
            members.iter().fold((own, 1), |sum, member| add(sum, &member.key, &member.value))
        }
        _ => (own + json.scalar_text().map_or(0, str::len), 0),
    }
}

fn move_to(json: &mut Json, offset: usize) {
    json.offset = offset;
    match &mut json.value {
        JsonValue::Array(items) => items.iter_mut().for_each(|item| move_to(item, offset)),
        JsonValue::Object(members) => {
            for member in members {
                member.key_offset = offset;
                move_to(&mut member.value, offset);
            }
        }
        _ => {}
    }
}

/// Takes out `.` and `..` without asking the file system, so that a cycle shows as a repeated path.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
