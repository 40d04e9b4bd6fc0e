//! Going through a node's children and descendants.

use std::ops::Range;

use super::arena::{Record, flag};
use super::{Document, Node};

#[derive(Clone)]
pub struct Children<'d> {
    pub(super) document: &'d Document,
    pub(super) next: u32,
    pub(super) end: u32,
}

impl<'d> Children<'d> {
    #[inline]
    fn next_where(&mut self, wanted: impl Fn(&Record) -> bool) -> Option<Node<'d>> {
        while self.next < self.end {
            let node = Node::new(self.document, self.next as usize);
            let record = node.record();
            self.next = record.end;
            if wanted(record) && !record.has(flag::HIDDEN) {
                return Some(node);
            }
        }
        None
    }
}

impl<'d> Iterator for Children<'d> {
    type Item = Node<'d>;

    #[inline]
    fn next(&mut self) -> Option<Node<'d>> {
        self.next_where(|_| true)
    }
}

#[derive(Clone)]
pub struct ChildrenNamed<'d> {
    pub(super) children: Children<'d>,
    pub(super) name: u32,
}

impl<'d> Iterator for ChildrenNamed<'d> {
    type Item = Node<'d>;

    #[inline]
    fn next(&mut self) -> Option<Node<'d>> {
        self.children.next_where(|record| record.name == self.name)
    }
}

#[derive(Clone)]
pub struct Descendants<'d> {
    pub(super) document: &'d Document,
    pub(super) indexes: Range<u32>,
}

impl<'d> Iterator for Descendants<'d> {
    type Item = Node<'d>;

    #[inline]
    fn next(&mut self) -> Option<Node<'d>> {
        let document = self.document;
        self.indexes
            .by_ref()
            .map(|index| Node::new(document, index as usize))
            .find(|node| !node.record().has(flag::HIDDEN))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.indexes.len()))
    }
}
