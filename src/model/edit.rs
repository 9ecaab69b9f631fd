//! What a change does to one file, told by git's hashes.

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
