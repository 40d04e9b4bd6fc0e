//! IGAMT's profile file, whose messages, segments and data types refer to each other by ID.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::rules::{self, RuleFiles};
use super::xml::{Result, Tag};
use super::{co_constraints, expressions};
use crate::model::{
    Bounds, Content, DataType, DynamicMapping, Element, Group, Part, SegmentDefinition, Structure,
};
use crate::profile::{Dialect, MessageProfile};
use crate::rules::{Flavour, Selector, Slice};
use crate::table::Library;

/// A field has components and subcomponents, and a few types nest once or twice more.
const DEEPEST_TYPE: usize = 16;

struct Reader<'t> {
    rule_files: RuleFiles<'t>,
    type_tags: FxHashMap<&'t str, &'t Tag>,
    segment_tags: FxHashMap<&'t str, &'t Tag>,
    types: FxHashMap<&'t str, Arc<DataType>>,
    segments: FxHashMap<&'t str, Arc<SegmentDefinition>>,
}

pub fn read<'t>(root: &'t Tag, rule_files: &[&'t Tag], tables: &Arc<Library>) -> Result<Vec<MessageProfile>> {
    let by_id = |section| root.within(section).map(|tag| (tag.get("ID"), tag)).collect();
    let mut reader = Reader {
        rule_files: RuleFiles::new(rule_files),
        type_tags: by_id("Datatypes"),
        segment_tags: by_id("Segments"),
        types: FxHashMap::default(),
        segments: FxHashMap::default(),
    };
    let message = |tag| {
        let (structure, gaps) = (reader.structure(tag)?, reader.rule_files.gaps());
        Ok(MessageProfile {
            structure,
            dialect: Dialect::Igamt,
            version: String::new(),
            tables: Arc::clone(tables),
            gaps,
        })
    };
    root.within("Messages").map(message).collect()
}

impl<'t> Reader<'t> {
    fn structure(&mut self, tag: &'t Tag) -> Result<Structure> {
        let id = tag.required("ID")?;
        let mut root = self.group(tag, tag.required("StructID")?, id)?;
        for context in self.rule_files.co_constraint_contexts(id) {
            root.rules.co_constraints.extend(co_constraints::read(context)?);
        }
        let identifiers = [id, tag.get("Identifier"), tag.get("Name")];
        Ok(Structure {
            identifiers: identifiers.into_iter().filter(|id| !id.is_empty()).map(str::to_owned).collect(),
            message_type: tag.get("Type").to_owned(),
            event: tag.get("Event").to_owned(),
            root,
        })
    }

    fn group(&mut self, tag: &'t Tag, name: &str, message_id: &str) -> Result<Group> {
        let mut parts = Vec::new();
        for child in &tag.children {
            let content = match child.name.as_str() {
                "Segment" => Content::Segment(self.segment(child)?),
                "Group" => Content::Group(self.group(child, child.required("Name")?, message_id)?),
                _ => continue,
            };
            parts.push(Part {
                usage: child.usage("Usage")?,
                cardinality: child.bounds("Min", "Max")?,
                content,
            });
        }
        let mut rules = self.rule_files.rules(&tag.name, tag.get("ID"), name)?;
        for slicing in self.rule_files.segment_slicings(message_id, tag.get("ID")) {
            rules.slices.extend(slices(slicing, |slice| self.segment(slice).map(Flavour::Segment))?);
        }
        Ok(Group { name: name.to_owned(), is_choice: false, parts, rules })
    }

    fn segment(&mut self, referrer: &'t Tag) -> Result<Arc<SegmentDefinition>> {
        let id = referrer.required("Ref")?;
        if let Some(known) = self.segments.get(id) {
            return Ok(Arc::clone(known));
        }
        let tag =
            *self.segment_tags.get(id).ok_or_else(|| referrer.invalid("Ref", "a segment of the profile"))?;
        let name = tag.required("Name")?;
        let mut rules = self.rule_files.rules("Segment", id, name)?;
        for slicing in self.rule_files.field_slicings(id) {
            rules.slices.extend(slices(slicing, |slice| self.data_type(slice, "Ref", 0).map(Flavour::Type))?);
        }
        let segment = Arc::new(SegmentDefinition {
            name: name.to_owned(),
            description: tag.get("Description").to_owned(),
            fields: tag.all("Field").map(|field| self.element(field, 0)).collect::<Result<_>>()?,
            mappings: tag
                .within("DynamicMapping")
                .map(|mapping| self.mapping(mapping))
                .collect::<Result<_>>()?,
            rules,
        });
        self.segments.insert(id, Arc::clone(&segment));
        Ok(segment)
    }

    fn mapping(&mut self, tag: &'t Tag) -> Result<DynamicMapping> {
        let reference = |name| {
            let numbers = tag.get(name).split('.').filter(|number| !number.is_empty());
            let number = |text: &str| text.split('[').next().and_then(|text| text.parse().ok());
            numbers
                .map(number)
                .collect::<Option<Vec<usize>>>()
                .ok_or_else(|| tag.invalid(name, "a position such as 3.1"))
        };
        let case = |case: &'t Tag| {
            Ok((
                ["Value", "SecondValue"].map(|name| case.get(name).to_owned()),
                self.data_type(case, "Datatype", 0)?,
            ))
        };
        Ok(DynamicMapping {
            field: tag.number("Position")?,
            references: [reference("Reference")?, reference("SecondReference")?],
            cases: tag.all("Case").map(case).collect::<Result<_>>()?,
        })
    }

    fn data_type(&mut self, referrer: &'t Tag, attribute: &str, depth: usize) -> Result<Arc<DataType>> {
        let id = referrer.required(attribute)?;
        if let Some(known) = self.types.get(id) {
            return Ok(Arc::clone(known));
        }
        let tag = *self
            .type_tags
            .get(id)
            .ok_or_else(|| referrer.invalid(attribute, "a data type of the profile"))?;
        if depth > DEEPEST_TYPE {
            return Err(tag.error(format!("the data type {id} holds itself, or is nested too deeply")));
        }
        let name = tag.required("Name")?;
        let data_type = Arc::new(DataType {
            name: name.to_owned(),
            components: tag
                .all("Component")
                .map(|part| self.element(part, depth + 1))
                .collect::<Result<_>>()?,
            rules: self.rule_files.rules("Datatype", id, name)?,
        });
        self.types.insert(id, Arc::clone(&data_type));
        Ok(data_type)
    }

    fn element(&mut self, tag: &'t Tag, depth: usize) -> Result<Element> {
        let data_type = self.data_type(tag, "Datatype", depth)?;
        Ok(Element {
            name: tag.get("Name").to_owned(),
            usage: tag.usage("Usage")?,
            cardinality: if tag.name == "Field" { tag.bounds("Min", "Max")? } else { Bounds::AT_MOST_ONE },
            length: tag.length()?,
            constant: tag.constant(),
            binding: match tag.get("Binding") {
                "" => None,
                ids => Some(rules::inline_binding(tag, ids)?),
            },
            is_null_only_whole: false,
            data_type,
        })
    }
}

fn slices<'t>(slicing: &'t Tag, mut flavour: impl FnMut(&'t Tag) -> Result<Flavour>) -> Result<Vec<Slice>> {
    let slice = |tag: &'t Tag| {
        let selector = match slicing.name.as_str() {
            "OccurrenceSlicing" => Selector::Occurrence(tag.number("Occurrence")?),
            _ => Selector::Assertion(expressions::inside(tag, "Assertion")?.into()),
        };
        Ok(Slice { position: slicing.number("Position")?, selector, flavour: flavour(tag)? })
    };
    slicing.all("Slice").map(slice).collect()
}
