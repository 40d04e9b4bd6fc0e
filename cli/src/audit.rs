//! `assay audit`.

use std::path::PathBuf;
use std::process::ExitCode;

use assay_audit::{Miss, Score, ScriptAudit};
use assay_record::Verdict;
use assay_report::style::{self, FAINT, PLAIN, STRONG, paint};
use assay_report::{exit_code, text};
use clap::Args;
use serde_json::json;

use crate::run::{Job, parse_arguments, replay_arguments};
use crate::{CommonArgs, UsageError, print_painted, warn};

const AFTER_HELP: &str = "Examples:
  assay audit                          the last run
  assay audit last --script 'search*' -v
  assay audit --min-score 95 --report-json audit.json

Exit codes: 0 audited, 1 the score is below --min-score, 2 bad usage, 3 there was nothing to corrupt.";

/// Of each test, unless all are asked for.
const MOST_SHOWN: usize = 3;
const LONGEST_LINE: usize = 160;

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct AuditArgs {
    /// A record's folder, or a run's name or the start of it
    #[arg(default_value = "last")]
    run: String,

    /// Scripts in place of the run's own
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,

    /// Only the scripts that match, as for run; repeatable
    #[arg(long = "script", value_name = "PATTERN")]
    scripts: Vec<String>,

    /// Fail unless at least this share of the corruptions is caught
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_score: Option<f64>,

    /// Write each script's score and every miss as JSON
    #[arg(long, value_name = "FILE")]
    report_json: Option<PathBuf>,

    /// List every miss
    #[arg(short, long)]
    verbose: bool,

    /// Show only the scores
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
    number.ok_or("expected a number from 0 to 100")
}

pub fn run(args: &AuditArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    let options = (!args.scripts.is_empty()).then(|| ("script".to_owned(), args.scripts.clone()));
    let given = parse_arguments(
        &options.into_iter().collect(),
        &[std::slice::from_ref(&args.run), &args.targets[..]].concat(),
    )?;
    let (run, preset, common) = replay_arguments(&given, common)?;
    let job = Job::prepare(&run, &preset, &common)?;
    let (mut scripts, mut total) = (Vec::new(), Score::default());
    for found in job.entries.iter().filter_map(|entry| entry.as_ref().err()) {
        warn(format!("{} is not audited, since it cannot be loaded", found.path));
    }
    assay_runner::for_each_trials(
        &job.entries,
        &job.settings,
        &job.discarding_recorder(),
        |trials, plan| {
            let script = assay_audit::audit(trials, plan);
            total += script.score;
            let tests = script.misses.chunk_by(|one, next| one.test == next.test).filter(|_| !args.quiet);
            print_painted(&tests.map(|misses| test_with(misses, args.verbose)).collect::<String>())?;
            scripts.push(script);
            Ok::<(), UsageError>(())
        },
    )?;
    print_painted(&scores(&scripts, total))?;
    if let Some(file) = &args.report_json {
        let with_score = |mut value: serde_json::Value, score: Score| {
            value["score"] = score.percent().into();
            value
        };
        let scripts: Vec<_> = scripts.iter().map(|script| with_score(json!(script), script.score)).collect();
        let report = json!({"format": 1, "totals": with_score(json!(total), total), "scripts": scripts});
        crate::files::write(file, format!("{report:#}\n"))?;
    }
    Ok(ExitCode::from(match total.percent() {
        None => exit_code::INCONCLUSIVE,
        Some(score) if args.min_score.is_some_and(|least| score < least) => exit_code::FAILED,
        Some(_) => exit_code::PASSED,
    }))
}

fn test_with(misses: &[Miss], is_verbose: bool) -> String {
    let shown = if is_verbose { misses } else { &misses[..misses.len().min(MOST_SHOWN)] };
    let mut lines = vec![format!(
        "{} {}",
        paint(style::of(Verdict::Warning).bold(), "MISSED"),
        paint(STRONG, &misses[0].test)
    )];
    for of_operation in shown.chunk_by(|one, next| (&one.file, one.line) == (&next.file, next.line)) {
        let Miss { file, line, request, .. } = &of_operation[0];
        lines.push(format!(
            "  {}  {}",
            paint(PLAIN, &text::position(file, *line)),
            paint(FAINT, &text::clip(request, LONGEST_LINE))
        ));
        for Miss { corruption, result, assert, .. } in of_operation {
            let then = match result {
                Verdict::Warning => "only warns",
                Verdict::Omit => "is left out",
                _ => "still passes",
            };
            lines.push(format!("    {then} if {}", paint(PLAIN, &text::clip(corruption, LONGEST_LINE))));
            lines.push(format!("      {}", paint(FAINT, assert)));
        }
    }
    lines.extend(
        (shown.len() < misses.len())
            .then(|| format!("  … {} more, which --verbose lists", misses.len() - shown.len())),
    );
    lines.join("\n") + "\n\n"
}

fn scores(scripts: &[ScriptAudit], total: Score) -> String {
    let row = |score: Score, name: String| {
        let percent = score.percent().map_or("-".into(), |it| format!("{it:.1}%"));
        format!("{percent:>6}  {:>6}  {:>6}  {:>6}  {name}\n", score.caught, score.missed, score.warned)
    };
    let mut table = paint(FAINT, " Score  Caught  Missed  Warned  Script") + "\n";
    for script in scripts {
        let left = Some(script.not_audited.len()).filter(|&count| count > 0);
        let remark =
            left.map(|count| format!("; not audited: {} that did not pass", text::counted(count, "test")));
        table += &row(script.score, paint(PLAIN, &script.path) + &remark.unwrap_or_default());
    }
    table += &row(total, paint(STRONG, "in all"));
    if total.undecided > 0 {
        table += &format!(
            "{} could be judged only by a server.\n",
            text::counted(total.undecided, "more corruption")
        );
    }
    table
}
