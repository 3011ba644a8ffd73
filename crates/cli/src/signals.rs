//! Ends the process on Ctrl-C or SIGTERM, without leaving staged files behind.

use std::io;

use meshtwin_optimizer::files::Disk;

/// The process still dies of the signal, so that a shell stops the script that started it.
#[cfg(unix)]
pub fn clean_up_when_stopped() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let listen = move || {
        for signal in &mut signals {
            Disk::discard_staged_files_and(|| {
                _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    };
    std::thread::Builder::new().spawn(listen).map(drop)
}

#[cfg(windows)]
pub fn clean_up_when_stopped() -> io::Result<()> {
    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();
    let stop = || Disk::discard_staged_files_and(|| std::process::exit(STATUS_CONTROL_C_EXIT));
    ctrlc::set_handler(stop).map_err(io::Error::other)
}
