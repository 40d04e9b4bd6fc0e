//! Changing a JSON value in place. But for `entry`, a method for objects does nothing to any other value.

use super::{Json, JsonValue, Member};

impl Json {
    pub fn as_object_mut(&mut self) -> Option<&mut Vec<Member>> {
        if let JsonValue::Object(members) = &mut self.value { Some(members) } else { None }
    }

    pub fn as_array_mut(&mut self) -> Option<&mut Vec<Json>> {
        if let JsonValue::Array(items) = &mut self.value { Some(items) } else { None }
    }

    /// An array's items, or else the value itself.
    pub fn each_mut(&mut self) -> &mut [Json] {
        match self {
            Json { value: JsonValue::Array(items), .. } => items,
            single => std::slice::from_mut(single),
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Json> {
        self.as_object_mut()?.iter_mut().find(|member| member.key == key).map(|member| &mut member.value)
    }

    /// A member, which is null if it was not there. What is no object becomes an empty one first.
    pub fn entry(&mut self, key: &str) -> &mut Json {
        if self.as_object().is_none() {
            self.value = JsonValue::Object(Vec::new());
        }
        let members = self.as_object_mut().expect("it was just made an object");
        let index = members.iter().position(|member| member.key == key).unwrap_or_else(|| {
            members.push(Member { key: key.to_owned(), key_offset: 0, value: Json::default() });
            members.len() - 1
        });
        &mut members[index].value
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        let members = self.as_object_mut()?;
        Some(members.remove(members.iter().position(|member| member.key == key)?).value)
    }

    pub fn set(&mut self, key: &str, value: Json) {
        if self.as_object().is_some() {
            *self.entry(key) = value;
        }
    }

    /// Leaves the key out if there are no items.
    pub fn set_items(&mut self, key: &str, items: Vec<Json>) {
        match items.is_empty() {
            true => drop(self.take(key)),
            false => self.set(key, JsonValue::Array(items).into()),
        }
    }
}
