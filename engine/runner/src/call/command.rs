//! `command`. No shell reads it, so a value is one argument whatever it holds.

use std::path::{Path, PathBuf};
use std::process::Command;

use assay_record::{ExchangeId, Message, STANDARD_ERROR, is_secret_name};
use assay_script::{Check, CommandLine, Planned, Selector, Step, Syntax, Template};
use bytes::Bytes;

use super::process::{self, Ended, Ending, MAX_OUTPUT_BYTES};
use super::{Asked, Yield, header};
use crate::Cleanup;
use crate::evaluate::Evaluation;
use crate::messages::{Messages, Process, Shape};
use crate::outcome::Outcome;
use crate::payload::encoded;
use crate::task::Doing;
use crate::value::Scope;

const EXIT_CODE: &str = "Exit-Code";

impl Evaluation<'_, '_> {
    pub fn run_command(&self, doing: Doing<'_>, line: &CommandLine, step: &Step) -> Yield {
        let mut count = 0;
        let mut render = |template: &Template| {
            count += 1;
            self.render(template, Syntax::Plain, Scope::of(doing.planned).of_header(count))
        };
        let program = render(&line.program)?;
        let arguments = line.arguments.iter().map(&mut render).collect::<Result<Vec<_>, _>>()?;
        let environment = line.environment.iter().map(|(name, value)| Ok((name, render(value)?)));
        let environment = environment.collect::<Result<Vec<_>, Outcome>>()?;
        for (_, value) in environment.iter().filter(|(name, _)| is_secret_name(name)) {
            self.run.recorder.add_secret(value);
        }
        let inputs: Vec<Bytes> = self.inputs(doing)?.iter().map(|input| input.bytes.clone()).collect();
        let input = inputs.join(&b'\n');

        let settings = environment.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
        let words: Vec<_> =
            settings.chain([&program].into_iter().chain(&arguments).map(|it| quoted(it))).collect();
        let text = [words.join(" ").as_bytes(), b"\n", &input].concat();
        let name = line.program.text();
        let is_disposable = self.run.settings.cleanup == Cleanup::Disposable;
        self.before_effect(&format!("run {name}"), format!("the command {name} was run"), is_disposable)?;
        let asked = Asked { kind: "COMMAND", address: &program, text: &text, step: self.step };
        let (id, answer) = self.answered(asked, || {
            let folder = doing.planned.action.at.source.path.parent().filter(|folder| folder.is_dir());
            let mut command = Command::new(located(&program, folder));
            command.args(&arguments).envs(environment).current_dir(folder.unwrap_or(Path::new(".")));
            self.execute(command, input, doing).map_err(|outcome| outcome.within(format!("`{program}`")))
        })?;
        let exit_code = header(&answer, EXIT_CODE).parse().unwrap_or(-1);
        let stderr = header(&answer, STANDARD_ERROR).to_owned();
        let account = format!("`{program}` exited with {exit_code}");
        let outcome = match exit_code == 0 || step.actions.iter().any(reads_exit_code) {
            true => Outcome::pass(account),
            false => Outcome::fail(account).hint("if that is meant, say so with an assert on `exitCode`"),
        };
        let output = self.process_output(id, answer.body.into(), stderr.into(), exit_code)?;
        Ok((outcome, self.with_input(output, &inputs)?))
    }

    fn execute(&self, command: Command, input: Vec<u8>, doing: Doing<'_>) -> Result<Message, Outcome> {
        let limit = doing.task.timeout.unwrap_or(self.run.settings.timeout);
        let Ended { how, stdout, stderr } = process::run(command, input, limit, self.interrupt()).map_err(|cause| {
            Outcome::error(format!("it cannot be run: {cause}"))
                .hint("`program` is one program, and no shell reads it; give each word after it as an `argument`")
        })?;
        let (stdout, stderr) = match doing.reading.charset {
            Some(charset) => {
                (encoded(charset.decode(&stdout).0.into()).into(), charset.decode(&stderr).0.into())
            }
            None => (stdout, String::from_utf8_lossy(&stderr).into_owned()),
        };
        let last_words =
            stderr.lines().next_back().map(|line| format!("\nit last wrote: {line}")).unwrap_or_default();
        let fault = |fault: String| Err(Outcome::error(fault + &last_words));
        match how {
            Ending::Exited(status) => match status.code() {
                Some(code) => {
                    let headers = vec![(EXIT_CODE.into(), code.to_string()), (STANDARD_ERROR.into(), stderr)];
                    Ok(Message { headers, body: stdout })
                }
                None => fault(format!("it was ended by {status}")),
            },
            Ending::TimedOut => {
                fault(format!("it was still running after {limit:?}, and was ended with its children"))
                    .map_err(|outcome| outcome.hint("if it is only slow, raise its `timeout`"))
            }
            Ending::TooMuchOutput => Err(Outcome::error(format!(
                "it wrote more than {} MiB, and was ended",
                MAX_OUTPUT_BYTES >> 20
            ))),
            Ending::Interrupted => Err(Outcome::interrupted()),
        }
    }

    pub(super) fn process_output(
        &self,
        id: ExchangeId,
        stdout: Bytes,
        stderr: Bytes,
        exit_code: i32,
    ) -> Result<Messages, Outcome> {
        let process = Some(Process { exit_code, stderr: self.output(id, &[stderr])?.into() });
        let mut messages = self.output(id, std::slice::from_ref(&stdout))?;
        messages.shape = Shape::Output { whole: stdout, process };
        Ok(messages)
    }
}

/// Systems differ on which folder a relative path starts from.
fn located(program: &str, folder: Option<&Path>) -> PathBuf {
    let own = folder.filter(|_| program.contains(['/', '\\'])).map(|folder| folder.join(program));
    own.map_or(program.into(), |own| std::path::absolute(&own).unwrap_or(own))
}

fn reads_exit_code(planned: &Planned) -> bool {
    let action = &planned.action;
    let assert = action.assert().filter(|it| it.source_id.is_none() && !action.pace.is_disabled);
    assert
        .filter(|_| action.condition.is_none())
        .into_iter()
        .flat_map(|it| &it.checks)
        .any(|check| matches!(check, Check::Compare { selector: Selector::ExitCode, .. }))
}

/// As a POSIX shell would need it, for a reader who wants to try it.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:,=@+".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
