//! Lets jsonpath-rust walk our tree, which keeps numbers as written.

use jsonpath_rust::query::queryable::Queryable;

use crate::{Json, JsonValue};

impl Queryable for Json {
    fn get(&self, key: &str) -> Option<&Json> {
        Json::get(self, key)
    }

    fn as_array(&self) -> Option<&Vec<Json>> {
        if let JsonValue::Array(items) = &self.value { Some(items) } else { None }
    }

    fn as_object(&self) -> Option<Vec<(&str, &Json)>> {
        Some(Json::as_object(self)?.iter().map(|member| (member.key.as_str(), &member.value)).collect())
    }

    fn as_str(&self) -> Option<&str> {
        Json::as_str(self)
    }

    fn as_i64(&self) -> Option<i64> {
        self.as_number()?.parse().ok()
    }

    fn as_f64(&self) -> Option<f64> {
        self.as_number()?.parse().ok()
    }

    fn as_bool(&self) -> Option<bool> {
        Json::as_bool(self)
    }

    fn null() -> Json {
        Json::default()
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Json {
        text.to_owned().into()
    }
}

impl From<String> for Json {
    fn from(text: String) -> Json {
        JsonValue::String(text).into()
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Json {
        JsonValue::Bool(value).into()
    }
}

impl From<i64> for Json {
    fn from(number: i64) -> Json {
        JsonValue::Number(number.to_string()).into()
    }
}

impl From<f64> for Json {
    /// JSON has no infinity or NaN, so those become null.
    fn from(number: f64) -> Json {
        if number.is_finite() { JsonValue::Number(number.to_string()).into() } else { Json::default() }
    }
}

impl From<Vec<Json>> for Json {
    fn from(items: Vec<Json>) -> Json {
        JsonValue::Array(items).into()
    }
}
