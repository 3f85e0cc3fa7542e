//! The codes that several plugins report. Any other stands at the top of its rule.

use argo_report::Code;

/// The destination is no cluster that Argo CD knows.
pub const CLUSTER_NOT_REGISTERED: Code = Code::error("cluster-not-registered");
/// Argo CD cannot reach the destination.
pub const CLUSTER_UNREACHABLE: Code = Code::error("cluster-unreachable");
/// A deletion has been asked for, and has not finished.
pub const DELETION_PENDING: Code = Code::warning("deletion-pending");
/// No controller looks where the object is.
pub const NAMESPACE_NOT_WATCHED: Code = Code::error("namespace-not-watched");
/// A sync of an older revision is still running.
pub const OPERATION_OUTDATED: Code = Code::error("operation-outdated");
/// The repository has no such folder.
pub const PATH_MISSING: Code = Code::error("path-missing");
/// The project does not exist.
pub const PROJECT_MISSING: Code = Code::error("project-missing");
/// The app or its cluster is paused.
pub const RECONCILE_SKIPPED: Code = Code::warning("reconcile-skipped");
/// The controller cannot reach the repo-server.
pub const REPO_SERVER_UNAVAILABLE: Code = Code::error("repo-server-unavailable");
/// The repository has no such revision.
pub const REVISION_MISSING: Code = Code::error("revision-missing");
/// The project does not accept the app's namespace.
pub const SOURCE_NAMESPACE_DENIED: Code = Code::error("source-namespace-denied");
/// The API server refuses the controller something that it needs.
pub const CONTROLLER_FORBIDDEN: Code = Code::error("controller-forbidden");
/// No controller serves the shard of the app's cluster.
pub const SHARD_UNSERVED: Code = Code::error("shard-unserved");
/// A webhook rewrites an object so that no update of it can succeed.
pub const WEBHOOK_BLOCKS_UPDATE: Code = Code::error("webhook-blocks-update");
/// A webhook does not answer.
pub const WEBHOOK_UNAVAILABLE: Code = Code::error("webhook-unavailable");
/// A token or a certificate has run out, or soon will.
pub const CREDENTIAL_EXPIRED: Code = Code::error("credential-expired");
/// A repository's or a cluster's Secret cannot work as it is written.
pub const CREDENTIAL_INVALID: Code = Code::error("credential-invalid");
/// Argo CD does not look at a Secret that is meant for it.
pub const CREDENTIAL_UNSEEN: Code = Code::error("credential-unseen");
/// The list of SSH host keys does not parse.
pub const KNOWN_HOSTS_INVALID: Code = Code::error("known-hosts-invalid");
/// What Argo CD says, where no rule knows more.
pub const UNRECOGNISED_CONDITION: Code = Code::error("unrecognised-condition");
/// No controller has looked at the object lately.
pub const STATUS_STALE: Code = Code::error("status-stale");
/// A set keeps an app that it no longer generates.
pub const NO_LONGER_GENERATED: Code = Code::warning("no-longer-generated");
/// A manifest is no valid object.
pub const MANIFEST_INVALID: Code = Code::error("manifest-invalid");
/// The project does not permit something that the app has.
pub const PROJECT_DENIED: Code = Code::error("project-denied");
/// A Secret that is needed does not exist.
pub const SECRET_MISSING: Code = Code::error("secret-missing");
/// It exists, and lacks a key that is needed.
pub const SECRET_KEY_MISSING: Code = Code::error("secret-key-missing");
/// Nothing can be created in a namespace, since it is being deleted.
pub const NAMESPACE_TERMINATING: Code = Code::error("namespace-terminating");
/// An app renders one object twice.
pub const RESOURCE_REPEATED: Code = Code::warning("resource-repeated");
/// A change drops something that nothing will prune.
pub const WOULD_LEAVE_BEHIND: Code = Code::info("would-leave-behind");
/// A source does not render.
pub const RENDER_FAILED: Code = Code::error("render-failed");
/// An option does nothing as it is written.
pub const OPTION_INEFFECTIVE: Code = Code::warning("option-ineffective");
/// Two apps deploy one object.
pub const SHARED_RESOURCE: Code = Code::error("shared-resource");
/// One of Argo CD's settings cannot be read.
pub const SETTING_INVALID: Code = Code::error("setting-invalid");
/// Argo CD refuses an app's spec.
pub const SPEC_INVALID: Code = Code::error("spec-invalid");
