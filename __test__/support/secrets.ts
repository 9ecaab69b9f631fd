// Made-up credentials.

export const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0key0";

export const privateKey = (line = KEY_LINE) =>
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${line}\n${line}\n-----END OPENSSH PRIVATE KEY-----\n`;

/** The content of every object in the repository, reachable or not. */
export const gitObjects = (project) => project.git("cat-file", "--batch-all-objects", "--batch");
