//! Shell completions and man pages, made from the same definition as `--help`.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::failure::Failure;
use crate::output::{self, OutputFile};

#[derive(Args, Debug)]
pub struct CompletionsArgs {
    shell: Shell,
}

#[derive(Args, Debug)]
pub struct ManArgs {
    /// A folder for the pages, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn completions(args: &CompletionsArgs, mut program: Command) -> Result<(), Failure> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "foresail", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

pub fn man(args: &ManArgs, program: Command) -> Result<(), Failure> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut commands = vec![&program];
    while let Some(command) = commands.pop() {
        let page = clap_mangen::Man::new(command.clone());
        let file = OutputFile::claim(&args.folder.join(page.get_filename()), &[])?;
        file.write(|writer| page.render(writer))?;
        commands.extend(command.get_subcommands());
    }
    Ok(())
}
