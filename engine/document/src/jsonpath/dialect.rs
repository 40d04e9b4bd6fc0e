//! Splits a path into steps, and rewrites Jayway's forms into those of RFC 9535.
//!
//! Every token is read here and written out again, since jsonpath-rust takes some text that it does
//! not understand (`@.a in [1]`) for a member name, which then matches nothing.

/// The library's parser backtracks, so its time grows exponentially with nesting.
const MAX_NESTING: usize = 10;

pub(super) enum Step {
    Member(String),
    /// One segment in RFC 9535 form.
    Segment(String),
    /// The condition of a filter, in RFC 9535 form.
    Filter(String),
    /// The same, tried on everything below the current nodes.
    DeepFilter(String),
    Length,
}

pub(super) fn steps(text: &str) -> Result<Vec<Step>, String> {
    let mut reader = Reader { rest: text.trim(), nesting: 0 };
    let mut steps = Vec::new();
    if !reader.take("$") && !reader.rest.starts_with(['.', '[']) {
        steps.push(reader.dotted_step()?);
    }
    while !reader.rest.is_empty() {
        if matches!(steps.last(), Some(Step::Length)) {
            return Err(reader.expected("the end of the path after length()"));
        }
        // Published scripts write `$[0]/value` for `$[0].value`.
        let slashed = matches!(steps.last(), Some(Step::Segment(_))) && reader.take("/");
        steps.push(if slashed { Step::Member(reader.name()?.to_owned()) } else { reader.step()? });
    }
    Ok(steps)
}

struct Reader<'a> {
    rest: &'a str,
    nesting: usize,
}

impl<'a> Reader<'a> {
    fn step(&mut self) -> Result<Step, String> {
        if self.take("..") {
            return match self.dotted_step()? {
                Step::Member(name) => Ok(Step::Segment(format!("..[{}]", quote(&name)))),
                Step::Segment(segment) => Ok(Step::Segment(format!("..{segment}"))),
                Step::Filter(condition) | Step::DeepFilter(condition) => Ok(Step::DeepFilter(condition)),
                Step::Length => Err("length() cannot follow `..`".to_owned()),
            };
        }
        if self.take(".") || self.rest.starts_with('[') {
            return self.dotted_step();
        }
        Err(self.expected("`.` or `[`"))
    }

    fn dotted_step(&mut self) -> Result<Step, String> {
        if self.take("[") {
            return self.bracket();
        }
        if self.take("*") {
            return Ok(Step::Segment("[*]".to_owned()));
        }
        let name = self.name()?;
        if !self.rest.starts_with('(') {
            Ok(Step::Member(name.to_owned()))
        } else if matches!(name, "length" | "size") && self.take("()") {
            Ok(Step::Length)
        } else {
            Err(format!("the function {name}() is not supported; only length() is"))
        }
    }

    fn bracket(&mut self) -> Result<Step, String> {
        if self.token("?") {
            let condition = self.condition()?;
            self.expect("]")?;
            return Ok(Step::Filter(condition));
        }
        let mut selectors = Vec::new();
        loop {
            if let Some(name) = self.string()? {
                if selectors.is_empty() && self.token("]") {
                    return Ok(Step::Member(name));
                }
                selectors.push(quote(&name));
            } else {
                let selector = self.take_while(|c| c.is_ascii_digit() || "*-: ".contains(c));
                if selector.is_empty() {
                    return Err(self.expected("an index, a slice, `*`, a quoted name or a filter"));
                }
                selectors.push(selector.trim().to_owned());
            }
            if !self.token(",") {
                self.expect("]")?;
                return Ok(Step::Segment(format!("[{}]", selectors.join(","))));
            }
        }
    }

    fn condition(&mut self) -> Result<String, String> {
        self.nested(|reader| {
            let mut condition = reader.test()?;
            while let Some(operator) = ["&&", "||"].into_iter().find(|operator| reader.token(operator)) {
                condition += &format!(" {operator} {}", reader.test()?);
            }
            Ok(condition)
        })
    }

    fn test(&mut self) -> Result<String, String> {
        let negation = if self.token("!") { "!" } else { "" };
        let test = if self.token("(") {
            let condition = self.condition()?;
            self.expect(")")?;
            condition
        } else {
            self.comparison()?
        };
        Ok(format!("{negation}({test})"))
    }

    fn comparison(&mut self) -> Result<String, String> {
        let left = self.operand()?;
        if self.token("=~") {
            return Ok(format!("match({left}, {})", self.slashed_pattern()?));
        }
        for (written, operator) in [("===", "=="), ("!==", "!=")] {
            if self.token(written) {
                return Ok(format!("{left} {operator} {}", self.operand()?));
            }
        }
        if let Some(operator) = ["==", "!=", "<=", ">=", "<", ">"].into_iter().find(|sign| self.token(sign)) {
            return Ok(format!("{left} {operator} {}", self.operand()?));
        }
        match self.take_while(char::is_alphabetic) {
            "" if ["@", "$", "match(", "search("].iter().any(|test| left.starts_with(test)) => Ok(left),
            "" => Err(self.expected("a comparison")),
            "in" | "IN" => self.membership(&left),
            "nin" | "NIN" => Ok(format!("!({})", self.membership(&left)?)),
            word => Err(format!("the filter operator `{word}` is not supported")),
        }
    }

    fn membership(&mut self, left: &str) -> Result<String, String> {
        if !self.token("[") {
            return Err(self.expected("a list such as ['a', 'b']"));
        }
        if self.token("]") {
            return Ok("true == false".to_owned());
        }
        let mut tests = vec![format!("{left} == {}", self.operand()?)];
        while self.token(",") {
            tests.push(format!("{left} == {}", self.operand()?));
        }
        self.expect("]")?;
        Ok(tests.join(" || "))
    }

    fn operand(&mut self) -> Result<String, String> {
        if let Some(text) = self.string()? {
            return Ok(quote(&text));
        }
        if self.take("@") {
            return self.query("@");
        }
        if self.take("$") {
            return self.query("$");
        }
        match self.take_while(|c| c.is_alphanumeric() || "+-._".contains(c)) {
            word @ ("true" | "false" | "null") => Ok(word.to_owned()),
            number if number.parse::<f64>().is_ok_and(f64::is_finite) => Ok(number.to_owned()),
            name @ ("length" | "count" | "value" | "match" | "search") => {
                self.nested(|reader| reader.function(name))
            }
            "" => Err(self.expected("a value, or a path that starts with `@` or `$`")),
            word => Err(format!("`{word}` is neither a value nor a known function; quote it if it is text")),
        }
    }

    fn function(&mut self, name: &str) -> Result<String, String> {
        self.expect("(")?;
        let mut arguments = self.operand()?;
        if matches!(name, "match" | "search") {
            self.expect(",")?;
            let pattern = self.string()?.ok_or_else(|| self.expected("a quoted regular expression"))?;
            arguments += &format!(", {}", checked_pattern(&pattern)?);
        }
        self.expect(")")?;
        Ok(format!("{name}({arguments})"))
    }

    fn query(&mut self, start: &str) -> Result<String, String> {
        let mut query = start.to_owned();
        while self.rest.starts_with(['.', '[']) {
            query += &match self.step()? {
                Step::Member(name) => format!("[{}]", quote(&name)),
                Step::Segment(segment) => segment,
                Step::Filter(condition) => format!("[?{condition}]"),
                Step::DeepFilter(condition) => format!("..[?{condition}]"),
                Step::Length => return Ok(format!("length({query})")),
            };
        }
        Ok(query)
    }

    /// `/pattern/flags`, as a quoted pattern.
    fn slashed_pattern(&mut self) -> Result<String, String> {
        self.expect("/")?;
        let mut escaped = false;
        let pattern = self.take_while(|c| {
            let ends = c == '/' && !escaped;
            escaped = c == '\\' && !escaped;
            !ends
        });
        self.expect("/")?;
        match self.take_while(char::is_alphabetic) {
            "" => checked_pattern(pattern),
            "i" => checked_pattern(&format!("(?i){pattern}")),
            flags => Err(format!("the pattern flags `{flags}` are not supported; only `i` is")),
        }
    }

    fn string(&mut self) -> Result<Option<String>, String> {
        let Some(mark) = ["'", "\""].into_iter().find(|mark| self.token(mark)) else { return Ok(None) };
        let mut as_json = String::from('"');
        let mut characters = self.rest.chars();
        loop {
            match characters.next().ok_or("a quoted text is not closed")? {
                c if mark.starts_with(c) => break,
                '\\' => match characters.next() {
                    Some('\'') => as_json.push('\''),
                    escape => as_json.extend(['\\'].into_iter().chain(escape)),
                },
                c if c == '"' || c < ' ' => as_json += &format!("\\u{:04x}", u32::from(c)),
                c => as_json.push(c),
            }
        }
        self.rest = characters.as_str();
        serde_json::from_str(&(as_json + "\"")).map_err(|_| "a quoted text has an invalid escape".to_owned())
    }

    fn name(&mut self) -> Result<&'a str, String> {
        match self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '-') {
            "" => Err(self.expected("a name")),
            name => Ok(name),
        }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<String, String>) -> Result<String, String> {
        if self.nesting == MAX_NESTING {
            return Err(format!("the filter is nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Like `take`, after any white space.
    fn token(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.take(text)
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        if self.token(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest:.30}`"),
        }
    }
}

/// The library treats a pattern that it cannot compile as one that matches nothing.
fn checked_pattern(pattern: &str) -> Result<String, String> {
    match regex::Regex::new(pattern) {
        Ok(_) => Ok(quote(pattern)),
        Err(error) => {
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("the regular expression `{pattern}` cannot be used: {reason}"))
        }
    }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
