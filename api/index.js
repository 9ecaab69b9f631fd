// The public API. The addon also serves our own Pi extension, and that part is no promise.
const addon = require("../index.js");

exports.buildBootstrap = addon.buildBootstrap;
exports.injectBootstrap = addon.injectBootstrap;
exports.resolveCw = addon.resolveCw;
exports.roleActions = addon.roleActions;
exports.runCw = addon.runCw;
exports.toolMapping = addon.toolMapping;
exports.verify = addon.verify;
exports.Workflow = addon.Workflow;
