//! What differs between operating systems. Linux and macOS are served here; a port to Windows starts here.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, Metadata},
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{
            ffi::{OsStrExt, OsStringExt},
            fs::{DirBuilderExt, MetadataExt, PermissionsExt},
            process::CommandExt,
        },
    },
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use interprocess::local_socket::{GenericFilePath, Name, Stream, ToFsName};
use rustix::{
    event::{PollFd, PollFlags, Timespec},
    process::{Pid, Signal},
};

pub const NULL_DEVICE: &str = "/dev/null";

/// SQLite's way of opening a file for one process alone, which then needs no shared memory on disk.
pub const SQLITE_EXCLUSIVE_VFS: &str = "unix-excl";

/// A UTF-8 locale that is always there. macOS has `C.UTF-8` only from version 15, and Linux often has no other.
pub const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = fs::metadata(path)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, fs::Permissions::from_mode(metadata.mode() & 0o700))?;
    }
    Ok(())
}

/// Makes every file that this process creates owner-only.
pub fn keep_files_private() {
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
}

/// Some systems allow 256 open files by default, which a few dozen repositories use up.
pub fn allow_more_files() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.current.map(|current| current.max(limit.maximum.unwrap_or(u64::MAX).min(8192)));
    let _ = setrlimit(Resource::Nofile, limit);
}

/// Calls `act` with a name for `socket` that fits a socket address, through a short-lived link if the path is too long.
pub fn with_socket_name<T>(socket: &Path, act: impl FnOnce(Name<'_>) -> io::Result<T>) -> io::Result<T> {
    const LONGEST: usize = 103;
    match (socket.parent(), socket.file_name()) {
        (Some(folder), Some(name)) if socket.as_os_str().len() > LONGEST => {
            let private = tempfile::tempdir_in("/tmp")?;
            let link = private.path().join("home");
            std::os::unix::fs::symlink(folder, &link)?;
            act(link.join(name).to_fs_name::<GenericFilePath>()?)
        }
        _ => act(socket.to_fs_name::<GenericFilePath>()?),
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The same for two processes only if a process id means the same to both. A Mac has an id in its hardware. Linux's
/// `machine-id` is copied along with an image, so there it is this boot and this container.
pub fn machine() -> Option<String> {
    #[cfg(target_os = "macos")]
    {
        let (mut id, patience) = ([0_u8; 16], libc::timespec { tv_sec: 1, tv_nsec: 0 });
        #[allow(unsafe_code)]
        // SAFETY: gethostuuid writes 16 bytes, and only reads the time.
        let status = unsafe { libc::gethostuuid(id.as_mut_ptr(), &patience) };
        (status == 0).then(|| format!("{:032x}", u128::from_be_bytes(id)))
    }
    #[cfg(not(target_os = "macos"))]
    {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        Some(format!("{} {}", boot.trim(), fs::read_link("/proc/self/ns/pid").ok()?.display()))
    }
}

/// What to do about a folder that may not be read. macOS judges the daemon by the app that first started it.
pub const DENIAL_REMEDY: &str = if cfg!(target_os = "macos") {
    "macOS keeps apps out of Documents, Desktop, Downloads and other disks until you allow them. Allow your terminal in \
     System Settings > Privacy & Security > Files & Folders, then run `hookctl daemon restart` in it. As a service, \
     hookctld needs Full Disk Access."
} else {
    "Check the folder's permissions. If a sandboxed program started the daemon, run `hookctl daemon restart` in a terminal."
};

/// Stops children from inheriting the descriptors that our caller leaked, such as a pipe that it waits on.
pub fn hide_descriptors_from_children() {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
}

/// Leaves the caller's terminal and process group, so that its Ctrl-C doesn't reach us.
pub fn start_session() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// Closes the pipe on which the starter waits for an error message.
pub fn release_stderr() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(fs::File::options().write(true).open(NULL_DEVICE)?)?)
}

pub fn kill(pid: u32) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}

/// Gives the command a process group of its own, so that [`kill_group`] also ends what it starts.
pub fn lead_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub fn kill_group(leader: u32) {
    if let Some(pid) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
    }
}

/// Waits up to `timeout`, and tells for each source that is present whether a read would return at once.
pub fn readable<const N: usize>(sources: [Option<&dyn AsFd>; N], timeout: Duration) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|source| PollFd::from_borrowed_fd(source.as_fd(), PollFlags::IN)).collect();
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    match rustix::event::poll(&mut polled, Some(&timeout)) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = polled.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}

/// Whether a file or pipe has bytes to read within `timeout`. It takes none: they may be the rest of a shell's script.
pub fn has_input(source: &(impl AsFd + io::IsTerminal), timeout: Duration) -> bool {
    !source.is_terminal()
        && readable([Some(source)], timeout).is_ok_and(|[is_ready]| is_ready)
        && rustix::io::ioctl_fionread(source).is_ok_and(|bytes| bytes > 0)
}

/// Where an open folder is now, however it has been moved. `None` once it is deleted.
pub fn path_of(folder: &fs::File) -> Option<PathBuf> {
    #[cfg(target_vendor = "apple")]
    let path = PathBuf::from(os_string(rustix::fs::getpath(folder).ok()?.as_bytes()));
    #[cfg(not(target_vendor = "apple"))]
    let path = fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(folder))).ok()?;
    is_named(folder, &path).then_some(path)
}

/// Whether `path` names the open folder itself, and is no link to it.
pub fn is_named(folder: &fs::File, path: &Path) -> bool {
    let identity = |metadata: io::Result<Metadata>| metadata.ok().map(|it| (it.dev(), it.ino()));
    identity(folder.metadata()).is_some_and(|open| Some(open) == identity(fs::symlink_metadata(path)))
}

/// Ends a connection that another thread is reading from.
pub fn hang_up(stream: &Stream) -> io::Result<()> {
    let Stream::UdSocket(socket) = stream;
    socket.inner().shutdown(std::net::Shutdown::Both)
}

/// A connection that was taken from an event loop, for threads to wait on.
pub fn blocking(socket: OwnedFd) -> io::Result<Stream> {
    rustix::io::ioctl_fionbio(&socket, false)?;
    Ok(Stream::UdSocket(socket.into()))
}

/// Waits in `poll`. A thread that waits in `read` is also woken, at the other end's cost, whenever that has read.
pub struct Polled(pub Arc<Stream>);

impl io::Read for Polled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Stream::UdSocket(socket) = &*self.0;
        rustix::event::poll(&mut [PollFd::new(socket.inner(), PollFlags::IN)], None)?;
        (&*self.0).read(buffer)
    }
}

/// Whether every change under `path` is reported, in order. FSEvents doesn't promise order, and network and
/// user-space file systems don't report what another machine does.
pub fn has_ordered_events(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        // ext2-4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs
        const LOCAL: [u32; 8] =
            [0xEF53, 0x5846_5342, 0x9123_683E, 0x0102_1994, 0x794C_7630, 0x2FC1_2FC1, 0xF2F5_2010, 0xCA45_1A4E];
        rustix::fs::statfs(path).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = path;
        false
    }
}

/// Keeps glibc from holding a heap for each thread, and large freed blocks for ever.
pub fn keep_heap_small() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: mallopt takes plain integers and locks the allocator itself.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 * 1024);
    }
}

/// Gives freed heap pages back to the system.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: malloc_trim only releases pages that hold no allocation.
    unsafe {
        libc::malloc_trim(0);
    }
}

pub fn os_string(bytes: &[u8]) -> OsString {
    OsString::from_vec(bytes.to_vec())
}

pub fn bytes(name: &OsStr) -> &[u8] {
    name.as_bytes()
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// A write through one hard link changes the others without an event for them.
pub fn has_other_names(metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

/// Names a file or folder through renames. Inode numbers are reused, so its birth time is part of it.
pub fn identity(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    Some(format!("{}-{}", metadata.ino(), born.as_nanos()))
}

/// Whether a file may be read. Unlike a plain open, this doesn't wait if it is a pipe.
pub fn try_open(path: &Path) -> io::Result<()> {
    use rustix::fs::{Mode, OFlags, open};
    Ok(open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).map(drop)?)
}

/// For reading and writing. A new file is its owner's alone.
pub fn open_private(path: &Path) -> io::Result<fs::File> {
    std::os::unix::fs::OpenOptionsExt::mode(fs::File::options().read(true).write(true).create(true), 0o600).open(path)
}

/// A new, empty file that only its owner may run.
pub fn create_program(path: &Path) -> io::Result<fs::File> {
    std::os::unix::fs::OpenOptionsExt::mode(fs::File::options().write(true).create_new(true), 0o700).open(path)
}

/// Unlike its mode, this also tells of a disk from which nothing may be run.
pub fn can_run(program: &Path) -> bool {
    rustix::fs::access(program, rustix::fs::Access::EXEC_OK).is_ok()
}

/// Changes whenever the file does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: Duration,
    /// File times tick coarsely, so a file that changed a moment ago can change again and keep its times. Its stamp
    /// then holds the present instant, and equals no other.
    unsettled: Option<SystemTime>,
}

impl Stamp {
    /// `None` where there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        const TICK: Duration = Duration::from_millis(20);
        let metadata = fs::metadata(path).ok()?;
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { TICK };
        let now = SystemTime::now();
        let recent = now.duration_since(UNIX_EPOCH + changed).is_ok_and(|age| age < tick);
        Some(Self { inode: metadata.ino(), size: metadata.size(), changed, unsettled: recent.then_some(now) })
    }
}
