//! Runs every command and script in the README and the manual.
//!
//! Each page gets a folder with the files of `spec/manual`, and with `assay init`'s suite as `scripts`. A sandbox
//! stands at the address that the pages give for the reader's server.

mod blocks;
mod transcript;

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use assay_packages::files_under;
use assay_script::{Manifest, Preset};
use assay_spec::{ServedSandbox, Workspace, assay, binary, needs, project};

use self::blocks::Block;

const READERS_SERVER: &str = "http://localhost:8080/fhir";
const US_CORE: &str = "hl7.fhir.us.core#6.1.0";

struct Reader {
    workspace: Workspace,
    server: ServedSandbox,
}

#[test]
fn every_command_and_script_in_the_manual_works() {
    let Some(()) = needs::program("bash") else { return };
    let pages = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut faults = Vec::new();
    for page in pages.filter(|page| page.is_file()).chain([project().join("README.md")]) {
        let (reader, blocks) = (Reader::new(), blocks::of(&fs::read_to_string(&page).unwrap()));
        for block in &blocks {
            if let Err(fault) = reader.follow(block, &blocks) {
                faults.push(format!("{}:{}: {fault}", page.display(), block.line));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_block_that_does_not_work_is_noticed() {
    let Some(()) = needs::program("bash") else { return };
    let page = "```sh\nassay run nothing -P sandbox\n```\n```console\n$ assay eval 1+1\n[3]\n```\n\
        ```yaml\nresourceType: TestScript\n```\n```yaml file=unused.yaml\nresourceType: TestScript\n```\n\
        ```yaml file=presets/odd.yaml\nulr: x\n```\n```sh\ncargo test --nothing\n```";
    let (reader, blocks) = (Reader::new(), blocks::of(page));
    assert_eq!(blocks.iter().filter(|block| reader.follow(block, &blocks).is_err()).count(), 6);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let docs = project().join("docs");
    let pages = fs::read_dir(&docs).unwrap().map(|entry| entry.unwrap().path()).filter(|page| page.is_file());
    for page in pages.chain([project().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings =
                || fs::read_to_string(&target).unwrap().lines().any(|line| anchor_of(line) == anchor);
            assert!(target.exists() && (anchor.is_empty() || headings()), "{}: {link}", page.display());
        }
    }
}

fn anchor_of(line: &str) -> String {
    let title = line.strip_prefix('#').unwrap_or_default().trim_start_matches('#').trim().to_lowercase();
    title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

impl Reader {
    fn new() -> Reader {
        let reader = Reader { workspace: Workspace::default(), server: ServedSandbox::start(&[]) };
        let given = project().join("spec/manual");
        for file in files_under(given.clone(), |_| true, |_| Ok(())).map(Result::unwrap) {
            reader.save(
                file.strip_prefix(&given).unwrap().to_str().unwrap(),
                &fs::read_to_string(&file).unwrap(),
            );
        }
        assert!(reader.workspace.assay(&["init", "scripts"]).output().unwrap().status.success());
        reader
    }

    fn save(&self, name: &str, text: &str) {
        self.workspace.write(name, text.replace(READERS_SERVER, &self.server.url));
    }

    fn follow(&self, block: &Block, page: &[Block]) -> Result<(), String> {
        match (block.language.as_str(), &block.file) {
            (_, Some(name)) => self.use_file(name, block, page),
            ("sh", None) => self.run(&block.text),
            ("console", None) => format!("\n{}", block.text).split("\n$ ").skip(1).try_for_each(|exchange| {
                let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                let printed = String::from_utf8(self.shell(command).stdout).unwrap();
                let differs = || format!("`{command}` printed:\n{printed}");
                transcript::shows(shown, &printed).then_some(()).ok_or_else(differs)
            }),
            // Diagrams, and samples of output.
            ("" | "text" | "json", None) => Ok(()),
            _ => Err("give the block a file=NAME, so that it can be run".into()),
        }
    }

    fn use_file(&self, name: &str, block: &Block, page: &[Block]) -> Result<(), String> {
        self.save(name, &block.text);
        let path = self.workspace.path().join(name);
        let top = name.split('/').next().unwrap();
        let is_used = page.iter().any(|other| other.line != block.line && other.text.contains(top));
        match name {
            _ if name.starts_with("presets/") => Preset::read(&path).map(drop).map_err(|it| it.to_string()),
            _ if name.ends_with("suite.yaml") => Manifest::read(&path).map(drop).map_err(|it| it.to_string()),
            _ if name.starts_with(".git") => {
                let steps =
                    block.text.lines().filter_map(|line| line.find("assay run").map(|at| &line[at..]));
                steps.map(|step| self.run(step)).reduce(Result::and).unwrap_or(Err("it runs nothing".into()))
            }
            _ => is_used.then_some(()).ok_or(format!("no command on the page uses {name}")),
        }
    }

    fn run(&self, commands: &str) -> Result<(), String> {
        // Testing and installing cannot happen inside a test, so CI's scripts must hold those.
        if commands.starts_with("cargo test") || commands.starts_with("cargo install") {
            let ci = [".ci/test", ".ci/install"]
                .map(|name| fs::read_to_string(project().join(name)).unwrap())
                .concat();
            return commands
                .lines()
                .all(|line| ci.contains(line))
                .then_some(())
                .ok_or("CI does not run it".into());
        }
        if commands.contains(US_CORE) {
            let Some(archive) = needs::shared("packages/hl7.fhir.us.core-6.1.0.tgz") else { return Ok(()) };
            let mut archive =
                tar::Archive::new(flate2::read::GzDecoder::new(fs::File::open(archive).unwrap()));
            archive.unpack(self.workspace.path().join(".fhir/packages").join(US_CORE)).unwrap();
        }
        let output = self.shell(commands);
        output
            .status
            .success()
            .then_some(())
            .ok_or_else(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn shell(&self, commands: &str) -> Output {
        let commands =
            commands.replace("cargo run --release --", "assay").replace(READERS_SERVER, &self.server.url);
        let others = env::var_os("PATH").unwrap_or_default();
        let path = binary().parent().map(Path::to_owned).into_iter().chain(env::split_paths(&others));
        let mut bash = Command::new("bash");
        for (name, value) in assay().get_envs() {
            match value {
                Some(value) => bash.env(name, value),
                None => bash.env_remove(name),
            };
        }
        bash.args(["-e", "-o", "pipefail", "-c", &format!("exec 2>&1\n{commands}")])
            .current_dir(self.workspace.path());
        bash.env("PATH", env::join_paths(path).unwrap()).env("HOME", self.workspace.path());
        bash.env_remove("ASSAY_PACKAGE_CACHE").output().unwrap()
    }
}
