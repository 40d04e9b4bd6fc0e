//! Writes `FOLDER/PARSER/seeds/*` and `FOLDER/PARSER/words` for each parser.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::args_os().nth(1).ok_or_else(|| io::Error::other("name a folder"))?);
    for parser in &assay_fuzz::PARSERS {
        let folder = root.join(parser.name);
        fs::create_dir_all(folder.join("seeds"))?;
        for (number, seed) in parser.seeds()?.iter().enumerate() {
            fs::write(folder.join("seeds").join(number.to_string()), seed)?;
        }
        let entry = |word: &String| {
            format!("\"{}\"\n", word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
        };
        fs::write(folder.join("words"), parser.words()?.iter().map(entry).collect::<String>())?;
    }
    Ok(())
}
