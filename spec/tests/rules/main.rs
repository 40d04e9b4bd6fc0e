//! The rules by which a TestScript runs, each shown by driving the binary against a stub server.
//! A test's name starts with the number of its rule. `table` explains how the cases are written.

mod bench;
mod server;
mod table;

mod addresses;
mod assert_kinds;
mod bodies;
mod citations;
mod escaping;
mod exchanges;
mod explanations;
mod failures;
mod fixtures;
mod loading;
mod operators;
mod order;
mod placeholders;
mod published_examples;
mod test_report;
mod validators;
mod variables;
mod versions;
mod whole_resources;
