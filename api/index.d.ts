export { buildBootstrap, injectBootstrap, resolveCw, roleActions, runCw, toolMapping, Workflow } from "../index.js";
export type {
  Actor,
  BootstrapMessage,
  BootstrapOptions,
  Call,
  CallFailure,
  CallResult,
  CallSuccess,
  CwOptions,
  CwResolution,
  Decision,
  PastCall,
  RoleActions,
  RunOptions,
  WorkflowOptions,
} from "../index.js";
