//! What a change does to one file.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Also a symbolic link.
    Text,
    Binary,
    Submodule,
}

/// A moved file is two of these, so that a rule about paths sees both its names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// A byte that is not UTF-8 is written as `\xNN`.
    pub path: String,
    pub status: FileStatus,
    pub kind: FileKind,
    pub added: u64,
    pub removed: u64,
    /// The file's size after the change, or before it if it was deleted.
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileVersion {
    /// As git writes it, such as `100644`.
    pub mode: String,
    /// The hash of the content, or of a submodule's commit.
    pub id: String,
}

impl FileVersion {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_plain_file(&self) -> bool {
        matches!(self.mode.as_str(), "100644" | "100755")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// A byte that is not UTF-8 is written as `\xNN`, and a backslash twice, so that no two files share a path.
    pub path: String,
    /// None for a new file.
    pub old: Option<FileVersion>,
    /// None for a deleted file.
    pub new: Option<FileVersion>,
}

impl Edit {
    /// As a [`ChangedFile`] has it.
    pub fn shown_path(&self) -> String {
        self.path.replace(r"\\", r"\")
    }
}
