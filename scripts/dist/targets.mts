// The systems that the package has a binary for.

export interface Target {
  /** What the generated loader calls this system. */
  name: string;
  /** What cargo-zigbuild compiles for. A version after the dot is the oldest glibc that the binary loads on. */
  triple: string;
  /** The file that cargo writes. */
  library: string;
  /** conda-forge has no standard library for this target, so it is compiled from source. */
  buildsStd?: true;
}

const [SO, DYLIB, DLL] = ["libpi_countersign.so", "libpi_countersign.dylib", "pi_countersign.dll"];

export const TARGETS: readonly Target[] = [
  { name: "linux-x64-gnu", triple: "x86_64-unknown-linux-gnu.2.17", library: SO },
  { name: "linux-arm64-gnu", triple: "aarch64-unknown-linux-gnu.2.17", library: SO },
  { name: "darwin-x64", triple: "x86_64-apple-darwin", library: DYLIB },
  { name: "darwin-arm64", triple: "aarch64-apple-darwin", library: DYLIB },
  // The loader asks which compiler made Node, not the addon, and Node's own Windows builds answer "msvc".
  // Node-API is a C interface that the addon looks up at run time, so it need not share Node's compiler.
  { name: "win32-x64-msvc", triple: "x86_64-pc-windows-gnullvm", library: DLL, buildsStd: true },
  { name: "linux-x64-musl", triple: "x86_64-unknown-linux-musl", library: SO, buildsStd: true },
  { name: "linux-arm64-musl", triple: "aarch64-unknown-linux-musl", library: SO, buildsStd: true },
];

/** The file that the loader looks for beside itself. */
export const binaryName = ({ name }: Target): string => `countersign.${name}.node`;
