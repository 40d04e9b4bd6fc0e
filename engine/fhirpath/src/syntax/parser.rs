//! A precedence-climbing parser for <https://hl7.org/fhirpath/N1/grammar.html>.

use std::borrow::Cow;

use assay_document::did_you_mean;

use super::lexer::{Lexer, Token};
use super::{
    Action, Chain, Invocation, OPERATORS, SIGN_PRECEDENCE, Step, TYPE_PRECEDENCE, TypeOperator,
    UNION_PRECEDENCE, Variable,
};
use crate::functions::{self, Pattern};
use crate::model::{Member, TypeName};
use crate::value::{CalendarUnit, Quantity, Temporal, decimal};
use crate::{CompileError, HostFunction, Item};

/// Keeps parsing, evaluating and dropping an expression well inside a thread's stack.
const MAX_DEPTH: usize = 100;

type Parsed<T> = Result<T, CompileError>;

pub(crate) fn parse(source: &str, host_functions: &[HostFunction<'_>]) -> Parsed<Chain> {
    let mut lexer = Lexer::new(source);
    let (token, offset) = lexer.next()?;
    let mut parser = Parser { source, lexer, token, offset, depth: 0, host_functions };
    let chain = parser.expression(0)?;
    if parser.token == Token::End { Ok(chain) } else { Err(parser.unexpected("an operator")) }
}

struct Parser<'s> {
    source: &'s str,
    lexer: Lexer<'s>,
    token: Token<'s>,
    offset: usize,
    depth: usize,
    host_functions: &'s [HostFunction<'s>],
}

impl<'s> Parser<'s> {
    fn advance(&mut self) -> Parsed<Token<'s>> {
        let (token, offset) = self.lexer.next()?;
        self.offset = offset;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn eat(&mut self, symbol: &'static str) -> Parsed<bool> {
        let found = self.token == Token::Symbol(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> CompileError {
        let found = match &self.token {
            Token::End if self.source.trim().is_empty() => {
                return CompileError::new("the expression is empty", 0);
            }
            Token::End => "the end of the expression".to_owned(),
            Token::String(_) | Token::DoubleQuoted(_) => "a string".to_owned(),
            Token::Temporal(_) => "a date or time".to_owned(),
            Token::Backticked(text) => format!("`{text}`"),
            Token::Word(text) | Token::Number(text) | Token::Long(text) | Token::Symbol(text) => {
                format!("`{text}`")
            }
        };
        CompileError::new(format!("expected {wanted}, found {found}"), self.offset)
    }

    /// An expression of operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Parsed<Chain> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("the expression is nested more than {MAX_DEPTH} levels deep");
            return Err(CompileError::new(message, self.offset));
        }
        let mut chain = self.term()?;
        while self.extend(&mut chain, floor)? {}
        self.depth -= 1;
        Ok(chain)
    }

    /// Adds the next invocation or operator to `chain`, if one follows.
    fn extend(&mut self, chain: &mut Chain, floor: u8) -> Parsed<bool> {
        let (Token::Word(text) | Token::Symbol(text)) = self.token else { return Ok(false) };
        let mut offset = self.offset;
        let action = match text {
            "." => {
                self.advance()?;
                offset = self.offset;
                if self.eat("$")? {
                    match self.iteration_variable()? {
                        // `a.$this` is each item of `a`.
                        Action::This => return Ok(true),
                        other => other,
                    }
                } else {
                    self.invocation(false)?
                }
            }
            "[" => {
                self.advance()?;
                let index = self.expression(0)?;
                self.expect("]")?;
                Action::Subscript(index)
            }
            "is" | "as" if TYPE_PRECEDENCE > floor => {
                self.advance()?;
                let operator = if text == "is" { TypeOperator::Is } else { TypeOperator::As };
                Action::Type(operator, self.type_name()?)
            }
            "|" if UNION_PRECEDENCE > floor => {
                let mut operands = Vec::new();
                while self.eat("|")? {
                    operands.push(self.expression(UNION_PRECEDENCE)?);
                }
                Action::Union(operands)
            }
            ")" | "," => return Ok(false),
            _ => match OPERATORS.iter().find(|entry| entry.0 == text) {
                Some(&(_, operator, precedence)) if precedence > floor => {
                    self.advance()?;
                    Action::Binary(operator, self.expression(precedence)?)
                }
                _ => return Ok(false),
            },
        };
        chain.steps.push(Step { action, offset });
        Ok(true)
    }

    fn term(&mut self) -> Parsed<Chain> {
        let offset = self.offset;
        let action = match self.token {
            Token::Symbol("(") => {
                self.advance()?;
                let chain = self.expression(0)?;
                self.expect(")")?;
                return Ok(chain);
            }
            Token::Symbol(sign @ ("+" | "-")) => {
                self.advance()?;
                let mut chain = self.expression(SIGN_PRECEDENCE)?;
                chain.steps.push(Step { action: Action::Sign { negative: sign == "-" }, offset });
                return Ok(chain);
            }
            Token::Symbol("{") => {
                self.advance()?;
                self.expect("}")?;
                Action::Empty
            }
            Token::Symbol("$") => {
                self.advance()?;
                self.iteration_variable()?
            }
            Token::Symbol("%") => {
                self.advance()?;
                Action::Variable(self.variable()?)
            }
            Token::Word("true" | "false") => Action::Literal(self.literal()?),
            Token::Word("and" | "or" | "xor" | "implies") | Token::Symbol(_) | Token::End => {
                return Err(self.unexpected("a value"));
            }
            Token::Word(_) | Token::Backticked(_) => self.invocation(true)?,
            _ => Action::Literal(self.literal()?),
        };
        Ok(Chain { steps: vec![Step { action, offset }] })
    }

    fn literal(&mut self) -> Parsed<Item<'static>> {
        let offset = self.offset;
        let invalid = |text: &str, what: &str| CompileError::new(format!("`{text}` is not {what}"), offset);
        Ok(match self.advance()? {
            Token::String(text) | Token::DoubleQuoted(text) => Item::string(text),
            Token::Long(text) => Item::Long(text.parse().map_err(|_| invalid(text, "within 64 bits"))?),
            Token::Temporal(text) => Item::Temporal(
                Temporal::parse_literal(text)
                    .ok_or_else(|| invalid(&format!("@{text}"), "a date or time"))?,
            ),
            Token::Number(text) => {
                let value = decimal::parse(text).ok_or_else(|| invalid(text, "within 28 digits"))?;
                let quantity = match &self.token {
                    Token::String(unit) => Some(Quantity::new(value, unit)),
                    Token::Word(unit) => CalendarUnit::from_word(unit).map(|_| Quantity::new(value, unit)),
                    _ => None,
                };
                match quantity {
                    Some(quantity) => {
                        self.advance()?;
                        quantity.into()
                    }
                    None => text.parse().map_or(Item::Decimal(value), Item::whole),
                }
            }
            word => Item::Boolean(word == Token::Word("true")),
        })
    }

    fn identifier(&mut self) -> Parsed<Cow<'s, str>> {
        let name = match &mut self.token {
            Token::Word(word) => Cow::Borrowed(*word),
            Token::Backticked(text) | Token::DoubleQuoted(text) => std::mem::take(text),
            _ => return Err(self.unexpected("a name")),
        };
        self.advance()?;
        Ok(name)
    }

    fn iteration_variable(&mut self) -> Parsed<Action> {
        let action = match self.token {
            Token::Word("this") => Action::This,
            Token::Word("index") => Action::Index,
            Token::Word("total") => Action::Total,
            _ => return Err(self.unexpected("`this`, `index` or `total` after `$`")),
        };
        self.advance()?;
        Ok(action)
    }

    fn variable(&mut self) -> Parsed<Variable> {
        if let Token::String(name) = &mut self.token {
            self.token = Token::Backticked(std::mem::take(name));
        }
        Ok(match &*self.identifier()? {
            "context" => Variable::Context,
            "resource" => Variable::Resource,
            "rootResource" => Variable::RootResource,
            name => Variable::Named(name.into()),
        })
    }

    fn type_name(&mut self) -> Parsed<Box<TypeName>> {
        // STU3 has `as(Quantity)` and `as('Quantity')` alike.
        if let Token::String(name) = &mut self.token {
            self.token = Token::Backticked(std::mem::take(name));
        }
        let first = self.identifier()?;
        Ok(Box::new(if matches!(&*first, "FHIR" | "System") && self.eat(".")? {
            TypeName::new(Some(&first), &self.identifier()?)
        } else {
            TypeName::new(None, &first)
        }))
    }

    fn invocation(&mut self, starts_path: bool) -> Parsed<Action> {
        let offset = self.offset;
        let name = self.identifier()?;
        if !self.eat("(")? {
            // Primitive types begin in lower case, but `code` and `id` are far more often elements.
            return Ok(if starts_path && name.starts_with(char::is_uppercase) {
                Action::Root(Box::new((TypeName::new(None, &name), Member::new(&name))))
            } else {
                Action::Member(Member::new(&name))
            });
        }
        let operator = match &*name {
            "is" => TypeOperator::Is,
            "as" => TypeOperator::As,
            "ofType" => TypeOperator::OfType,
            _ => return self.call(&name, offset),
        };
        let type_name = self.type_name()?;
        self.expect(")")?;
        Ok(Action::Type(operator, type_name))
    }

    /// The arguments, and the positions of the sort keys among them that are marked `desc`.
    fn arguments(&mut self, are_sort_keys: bool) -> Parsed<(Vec<Chain>, Vec<usize>)> {
        let (mut arguments, mut descending) = (Vec::new(), Vec::new());
        while !self.eat(")")? {
            if !arguments.is_empty() && !self.eat(",")? {
                return Err(self.unexpected("`,` or `)`"));
            }
            arguments.push(self.expression(0)?);
            if are_sort_keys
                && matches!(self.token, Token::Word("asc" | "desc"))
                && self.advance()? == Token::Word("desc")
            {
                descending.push(arguments.len() - 1);
            }
        }
        Ok((arguments, descending))
    }

    fn call(&mut self, name: &str, offset: usize) -> Parsed<Action> {
        let (arguments, descending) = self.arguments(name == "sort")?;
        let check_arity = |(min, max): (usize, usize)| {
            let given = arguments.len();
            let wanted = match (min, max) {
                _ if (min..=max).contains(&given) => return Ok(()),
                (0, 0) => "no arguments".to_owned(),
                (1, 1) => "1 argument".to_owned(),
                (_, usize::MAX) => format!("{min} or more arguments"),
                _ if min == max => format!("{min} arguments"),
                _ => format!("{min} to {max} arguments"),
            };
            Err(CompileError::new(format!("{name}() takes {wanted}, not {given}"), offset))
        };
        if let Some(function) = functions::find(name) {
            check_arity(function.arity)?;
            let pattern = Pattern::of_call(function, &arguments).transpose();
            let pattern =
                pattern.map_err(|message| CompileError::new(message, arguments[0].steps[0].offset))?;
            return Ok(Action::Call(Box::new(Invocation { function, arguments, pattern, descending })));
        }
        if let Some(function) = self.host_functions.iter().find(|function| function.name == name) {
            check_arity((function.min_arguments, function.max_arguments))?;
            return Ok(Action::HostCall(name.into(), arguments));
        }
        let known = functions::names().chain(self.host_functions.iter().map(|function| function.name));
        let hint = did_you_mean(name, known);
        Err(CompileError::new(format!("there is no function {name}(){hint}"), offset))
    }
}
