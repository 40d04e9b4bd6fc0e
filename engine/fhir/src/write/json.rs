//! Writes JSON. A tree read from JSON keeps its order and its faults.

use std::collections::HashMap;

use assay_document::push_json_string;

use crate::tree::arena::{Shape, flag};
use crate::{Format, Node};

pub(crate) fn json(node: Node<'_>) -> String {
    let from_xml = node.document().format() == Format::Xml;
    let mut writer = Writer { out: String::with_capacity(node.span().len()), from_xml };
    writer.value(node);
    writer.out
}

struct Writer {
    out: String,
    from_xml: bool,
}

impl Writer {
    fn value(&mut self, node: Node<'_>) {
        match node.value() {
            Some(text) if node.is_unquoted() => self.out.push_str(text),
            Some(text) => push_json_string(&mut self.out, text),
            None if node.record().shape == Shape::Array => {
                self.list(&node.written_children().collect::<Vec<_>>(), true, Writer::value);
            }
            None if node.is_primitive() || node.record().has(flag::HIDDEN) => self.out.push_str("null"),
            None => self.object(node),
        }
    }

    fn companion(&mut self, node: Node<'_>) {
        if self.has_companion(node) { self.object(node) } else { self.out.push_str("null") }
    }

    fn has_companion(&self, node: Node<'_>) -> bool {
        if self.from_xml {
            node.is_primitive() && (node.value().is_none() || node.children().next().is_some())
        } else {
            node.record().has(flag::COMPANION)
        }
    }

    fn object(&mut self, node: Node<'_>) {
        self.out.push('{');
        if let Some(resource_type) = node.resource_type() {
            self.key("", "resourceType");
            push_json_string(&mut self.out, resource_type);
        }
        if self.from_xml {
            let children = grouped_by_key(node);
            children
                .chunk_by(|a, b| a.record().key() == b.record().key())
                .for_each(|items| self.xml_member(items));
        } else {
            let children: Vec<_> = node.written_children().collect();
            children
                .chunk_by(|_, next| next.record().has(flag::CONTINUES))
                .for_each(|items| self.json_member(items));
        }
        self.out.push('}');
    }

    fn json_member(&mut self, items: &[Node<'_>]) {
        let values = items.partition_point(|item| item.record().shape != Shape::Absent);
        let companions =
            items.partition_point(|item| item.record().has(flag::COMPANION | flag::NULL_COMPANION));
        self.member(&items[..values], &items[..companions], items[0].record().has(flag::IN_ARRAY));
    }

    fn xml_member(&mut self, items: &[Node<'_>]) {
        let repeats = match items[0].element() {
            Some(element) => element.repeats(),
            None => matches!(items[0].name(), "extension" | "modifierExtension" | "contained"),
        };
        let is_array = repeats || items.len() > 1;
        let has_values = items.iter().any(|item| item.value().is_some() || !item.is_primitive());
        let has_companions = items.iter().any(|&item| self.has_companion(item));
        self.member(if has_values { items } else { &[] }, if has_companions { items } else { &[] }, is_array);
    }

    fn member(&mut self, values: &[Node<'_>], companions: &[Node<'_>], is_array: bool) {
        if let Some(first) = values.first() {
            self.key("", first.key());
            self.list(values, is_array, Writer::value);
        }
        if let Some(first) = companions.first() {
            self.key("_", first.key());
            self.list(companions, is_array, Writer::companion);
        }
    }

    fn key(&mut self, prefix: &str, key: &str) {
        if !self.out.ends_with('{') {
            self.out.push(',');
        }
        if prefix.is_empty() {
            push_json_string(&mut self.out, key);
        } else {
            push_json_string(&mut self.out, &[prefix, key].concat());
        }
        self.out.push(':');
    }

    fn list(&mut self, items: &[Node<'_>], is_array: bool, write: fn(&mut Writer, Node<'_>)) {
        self.out.extend(is_array.then_some('['));
        for (number, &item) in items.iter().enumerate() {
            self.out.extend((number > 0).then_some(','));
            write(self, item);
        }
        self.out.extend(is_array.then_some(']'));
    }
}

/// XML may scatter an element's repetitions, but JSON has one key for them. Known elements come in
/// definition order, and then the others as they first appeared.
fn grouped_by_key(node: Node<'_>) -> Vec<Node<'_>> {
    let mut children: Vec<_> = node.children().collect();
    let mut first_seen = HashMap::new();
    for child in children.iter().filter(|child| child.element().is_none()) {
        first_seen.entry(child.record().name).or_insert(child.id());
    }
    children.sort_by_key(|child| child.record().field().ok_or_else(|| first_seen[&child.record().name]));
    children
}
