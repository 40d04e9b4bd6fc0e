//! Finds what stands for a rule, in the manifest or built in, and gives it the parameters of one call.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use assay_document::{Json, JsonValue, Member};

use super::{Caller, Equivalent, RuleParameters, RuleUse};
use crate::load::load_rule_tree;
use crate::{ActionKind, Assert, Check, Source, Template};

const SELF_LINK: &str = "selfLink";

static BUILT_IN: LazyLock<Equivalents> = LazyLock::new(|| {
    let source = Source::new(Path::new("built-in rules"), include_str!("built_in.yaml").to_owned());
    let rules = Json::from_yaml(&source.text, &source.path, &mut |_| Err(String::new())).unwrap_or_default();
    Equivalents { source, rules }
});

/// A map from the names of rules to what is checked in their place.
pub(crate) struct Equivalents {
    pub source: Arc<Source>,
    pub rules: Json,
}

impl Equivalents {
    /// In any case, and whatever separates its words.
    fn get(&self, name: &str) -> Option<&Json> {
        let letters =
            |name| str::bytes(name).filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase());
        self.rules
            .as_object()?
            .iter()
            .find(|rule| letters(&rule.key).eq(letters(name)))
            .map(|rule| &rule.value)
    }
}

/// `set` is the file of the set that it is a member of.
pub(super) fn find(
    rule: &RuleUse,
    set: Option<&str>,
    caller: Caller<'_>,
) -> Result<Option<Equivalent>, String> {
    let own = caller.suite.manifest.as_ref().map(|manifest| &manifest.rules);
    let in_set = set.map(|set| format!("{set}/{}", rule.id));
    let (id, stem, in_set) = (Some(&*rule.id), rule.stem(), in_set.as_deref());
    let supplied =
        own.and_then(|own| Some((own, [in_set, id, stem].into_iter().find_map(|it| own.get(it?))?)));
    let built_in = || Some((&*BUILT_IN, [stem, in_set, id].into_iter().find_map(|it| BUILT_IN.get(it?))?));
    let schematron =
        rule.file.as_deref().filter(|file| file.to_ascii_lowercase().ends_with(".sch")).map(text);
    let Some((table, written)) =
        supplied.or_else(built_in).or(schematron.as_ref().map(|it| (&*BUILT_IN, it)))
    else {
        return Ok(None);
    };
    let mut parameters = rule.parameters.clone();
    parameters.push(("operationResource".into(), caller.resource.unwrap_or_default().to_owned()));
    parameters.push(("capabilities".into(), format!("dest{}Capabilities", caller.destination)));
    let (needs_only_one, asserts) = instantiate(table, written, &mut parameters, caller)
        .map_err(|fault| format!("the rule `{}`: {fault}", rule.id))?;
    Ok(Some(Equivalent {
        name: rule.id.clone(),
        is_built_in: supplied.is_none(),
        needs_only_one,
        asserts,
        parameters: parameters.into_iter().map(|(name, value)| (name, Template::new(value))).collect(),
    }))
}

type Instance = (bool, Vec<Arc<crate::Action>>);

fn instantiate(
    table: &Equivalents,
    written: &Json,
    parameters: &mut RuleParameters,
    caller: Caller<'_>,
) -> Result<Instance, String> {
    for default in written.get("with").and_then(Json::as_object).unwrap_or_default() {
        let value = default.value.scalar_text().unwrap_or_default();
        let value = parameter_in(value).map_or(Some(value), |(name, _)| value_of(name, parameters));
        parameters.extend(value.map(|value| (default.key.clone(), value.to_owned())));
    }
    let name = written.get("like").unwrap_or(written).as_str();
    let one = |key: &str, file| vec![object(key, Json { offset: written.offset, ..text(file) })];
    let extension = name.and_then(|name| Path::new(name).extension()?.to_str()).map(str::to_ascii_lowercase);
    let (needs_only_one, asserts) = match (name, extension.as_deref()) {
        (Some(SELF_LINK), _) => (false, one("response", "okay")),
        (Some(file), Some("js" | "mjs" | "cjs")) => (false, one("javascript", file)),
        (Some(file), Some("sch" | "xsd")) => (false, one("validateProfileId", file)),
        (Some(name), _) => {
            let other = BUILT_IN.get(name).ok_or_else(|| format!("there is no built-in rule `{name}`"))?;
            return instantiate(&BUILT_IN, other, parameters, caller);
        }
        (None, _) => {
            let listed = written.get("anyOf").or(written.get("asserts")).unwrap_or(written);
            (
                written.get("anyOf").is_some(),
                listed.as_array().unwrap_or(std::slice::from_ref(listed)).to_vec(),
            )
        }
    };
    let is_strict = std::ptr::eq(table, &*BUILT_IN);
    let mut filled = Vec::new();
    for assert in asserts {
        match fill(assert, parameters, is_strict) {
            Ok(assert) => filled.push(assert),
            Err(_) if needs_only_one && !filled.is_empty() => {}
            Err(fault) => return Err(fault),
        }
    }
    let mut actions = load_rule_tree(&table.source, filled).map_err(|problem| problem.to_string())?;
    for action in &mut actions {
        if let Some(fault) = &action.fault {
            return Err(if is_strict { fault.clone() } else { action.at.problem(fault).to_string() });
        }
        let ActionKind::Assert(assert) = &mut action.kind else {
            return Err("it must be made of asserts".into());
        };
        if name == Some(SELF_LINK) {
            assert.checks = vec![Check::SelfLink];
        }
        read_what_is_read(caller.assert, assert);
    }
    Ok((needs_only_one, actions.into_iter().map(Arc::new).collect()))
}

fn read_what_is_read(outer: &Assert, inner: &mut Assert) {
    if inner.source_id.is_none() {
        inner.source_id.clone_from(&outer.source_id);
        inner.reads_request |= outer.reads_request && !inner.checks.iter().any(Check::reads_status);
    }
}

/// A parameter that is a whole value is put in now, since it may be an operator or a name. `${name?}` may be absent.
fn fill(mut assert: Json, parameters: &RuleParameters, is_strict: bool) -> Result<Json, String> {
    let JsonValue::Object(members) = &mut assert.value else {
        return Err("it must be made of asserts".into());
    };
    members.retain(|member| {
        let parameter = member.value.as_str().and_then(parameter_in);
        parameter.is_none_or(|(name, is_optional)| !is_optional || value_of(name, parameters).is_some())
    });
    for member in members.iter_mut().filter(|member| member.key != "javascript") {
        let JsonValue::String(text) = &mut member.value.value else { continue };
        if let Some(value) = parameter_in(text).and_then(|(name, _)| value_of(name, parameters)) {
            *text = value.to_owned();
        } else if is_strict
            && let Some(hole) =
                Template::new(&**text).holes().find(|it| value_of(it.name, parameters).is_none())
        {
            return Err(format!("it needs the parameter `{}`", hole.name));
        }
    }
    Ok(assert)
}

fn parameter_in(text: &str) -> Option<(&str, bool)> {
    let name = text.strip_prefix("${")?.strip_suffix('}')?;
    Some(name.strip_suffix('?').map_or((name, false), |name| (name, true)))
}

fn value_of<'p>(name: &str, parameters: &'p RuleParameters) -> Option<&'p str> {
    parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
}

fn text(text: &str) -> Json {
    Json { value: JsonValue::String(text.to_owned()), offset: 0 }
}

fn object(key: &str, value: Json) -> Json {
    let offset = value.offset;
    Json { value: JsonValue::Object(vec![Member { key: key.into(), key_offset: offset, value }]), offset }
}
