"""The attributes that get a typed column in the ledger. All others stay in the ad's text.

A file that was written before a field was added lacks its column, and is read from the text.
"""

import re
from typing import Literal, NamedTuple

import pyarrow as pa


class Field(NamedTuple):
    column: str
    attribute: str
    # `raw` keeps a nested ad or a list as ClassAd text.
    kind: Literal["number", "text", "raw"] = "number"
    is_evaluated: bool = True
    # Whether no job can be billed without it, so that `drop_attributes` must not match it.
    is_billed: bool = False

    @property
    def type(self) -> pa.DataType:
        # Doubles hold any value that an ad can claim; SQL decides what is absurd.
        return pa.float64() if self.kind == "number" else pa.string()

    @property
    def sql_type(self) -> str:
        return "double" if self.kind == "number" else "text"


FIELDS = (
    Field("my_type", "MyType", "text", is_billed=True),
    Field("global_job_id", "GlobalJobId", "text", is_billed=True),
    Field("cluster_id", "ClusterId", is_billed=True),
    Field("proc_id", "ProcId", is_billed=True),
    Field("job_status", "JobStatus", is_billed=True),
    Field("job_universe", "JobUniverse", is_billed=True),
    Field("grid_resource", "GridResource", "text", is_billed=True),
    Field("container_image", "ContainerImage", "text"),
    Field("docker_image", "DockerImage", "text"),
    Field("singularity_image", "SingularityImage", "text"),
    Field("dagman_job_id", "DAGManJobId"),
    Field("dag_node_name", "DAGNodeName", "text"),
    # Whose job it is
    Field("owner", "Owner", "text"),
    Field("user_at_domain", "User", "text"),
    Field("acct_group", "AcctGroup", "text"),
    Field("acct_group_user", "AcctGroupUser", "text"),
    Field("accounting_group", "AccountingGroup", "text"),
    Field("project_name", "ProjectName", "text"),
    Field("proxy_subject", "x509userproxysubject", "text"),
    Field("proxy_fqan", "x509UserProxyFirstFQAN", "text"),
    Field("proxy_vo", "x509UserProxyVOName", "text"),
    Field("token_issuer", "AuthTokenIssuer", "text"),
    Field("token_subject", "AuthTokenSubject", "text"),
    Field("token_groups", "AuthTokenGroups", "text"),
    Field("orig_token_issuer", "orig_AuthTokenIssuer", "text"),
    Field("orig_token_subject", "orig_AuthTokenSubject", "text"),
    Field("orig_token_groups", "orig_AuthTokenGroups", "text"),
    # Routing
    Field("routed_from_job_id", "RoutedFromJobId", "text", is_billed=True),
    Field("routed_to_job_id", "RoutedToJobId", "text", is_billed=True),
    Field("routed_by", "RoutedBy", "text", is_billed=True),
    Field("route_name", "RouteName", "text"),
    # Dates
    Field("q_date", "QDate", is_billed=True),
    Field("job_start_date", "JobStartDate", is_billed=True),
    Field("current_start_date", "JobCurrentStartDate", is_billed=True),
    Field("completion_date", "CompletionDate", is_billed=True),
    Field("status_date", "EnteredCurrentStatus", is_billed=True),
    Field("epoch_write_date", "EpochWriteDate", is_billed=True),
    Field("last_start_date", "JobLastStartDate"),
    Field("shadow_birth_date", "ShadowBday"),
    Field("vacate_date", "LastVacateTime"),
    Field("lease_date", "LastJobLeaseRenewal"),
    Field("finished_hook_date", "JobFinishedHookDone"),
    # Usage
    Field("remote_wall_seconds", "RemoteWallClockTime", is_billed=True),
    Field("last_wall_seconds", "LastRemoteWallClockTime", is_billed=True),
    Field("weighted_wall_seconds", "CumulativeSlotTime"),
    Field("slot_weight", "MachineAttrSlotWeight0"),
    Field("committed_seconds", "CommittedTime", is_billed=True),
    Field("cumulative_suspension_seconds", "CumulativeSuspensionTime"),
    Field("user_cpu_seconds", "RemoteUserCpu", is_billed=True),
    Field("system_cpu_seconds", "RemoteSysCpu", is_billed=True),
    Field("cumulative_user_cpu_seconds", "CumulativeRemoteUserCpu", is_billed=True),
    Field("cumulative_system_cpu_seconds", "CumulativeRemoteSysCpu", is_billed=True),
    Field("cpus_provisioned", "CpusProvisioned", is_billed=True),
    Field("slot_cpus", "MachineAttrCpus0", is_billed=True),
    Field("matched_cpus", "MATCH_EXP_JOB_GLIDEIN_Cpus", is_billed=True),
    Field("request_cpus", "RequestCpus", is_billed=True),
    Field("original_cpus", "OriginalCpus", is_billed=True),
    Field("max_hosts", "MaxHosts", is_billed=True),
    Field("gpus_provisioned", "GPUsProvisioned", is_billed=True),
    Field("assigned_gpus", "AssignedGPUs", "text", is_billed=True),
    Field("request_gpus", "RequestGPUs", is_billed=True),
    Field("average_gpus_used", "GPUsAverageUsage"),
    Field("gpus_used", "GPUsUsage"),
    Field("request_memory_mib", "RequestMemory"),
    # An expression follows the job's usage, so only a number says what the last run asked for.
    Field("asked_memory_mib", "RequestMemory", is_evaluated=False),
    Field("provisioned_memory_mib", "MemoryProvisioned"),
    # Nearly always an expression over the rounded size, which the next field beats.
    Field("memory_usage_mib", "MemoryUsage", is_evaluated=False),
    Field("raw_resident_kib", "ResidentSetSize_RAW"),
    Field("resident_kib", "ResidentSetSize"),
    Field("request_disk_kib", "RequestDisk"),
    Field("provisioned_disk_kib", "DiskProvisioned"),
    Field("raw_disk_usage_kib", "DiskUsage_RAW"),
    Field("disk_usage_kib", "DiskUsage"),
    # Where it ran
    Field("last_remote_host", "LastRemoteHost", "text", is_billed=True),
    Field("remote_host", "RemoteHost", "text", is_billed=True),
    Field("all_remote_hosts", "AllRemoteHosts", "text", is_billed=True),
    Field("last_remote_pool", "LastRemotePool", "text", is_billed=True),
    Field("remote_pool", "RemotePool", "text", is_billed=True),
    # Outcome
    Field("exit_by_signal", "ExitBySignal", is_billed=True),
    Field("exit_code", "ExitCode", is_billed=True),
    Field("exit_signal", "ExitSignal", is_billed=True),
    Field("job_starts", "NumJobStarts", is_billed=True),
    Field("shadow_starts", "NumShadowStarts"),
    Field("job_reconnects", "NumJobReconnects"),
    Field("holds", "NumHolds"),
    Field("holds_by_reason", "NumHoldsByReason", "raw", is_evaluated=False),
    Field("hold_code", "HoldReasonCode"),
    Field("last_hold_code", "LastHoldReasonCode"),
    # Records that are not from a schedd's history
    Field("starter_exit_status", "StarterExitStatus", is_billed=True),
    Field("machine", "Machine", "text", is_billed=True),
    Field("name", "Name", "text"),
    Field("last_heard_date", "LastHeardFrom", is_billed=True),
    Field("daemon_date", "MyCurrentTime", is_billed=True),
    Field("hook_date", "LedgerHookDate", is_billed=True),
)

# What a queue is asked for: all that decides a job's usage so far, and whose it is.
_NOT_ASKED = re.compile(
    r"my_type|(?!provisioned_m|asked_m).*(image|dag|_mib|_kib|_used|exit_|holds|last_hold).*|machine|name"
    r"|(last_heard|daemon|hook|epoch_write|finished_hook)_date"
)
QUEUE_FIELDS = (
    *(field for field in FIELDS if not _NOT_ASKED.fullmatch(field.column)),
    Field("server_date", "ServerTime"),
    Field("suspension_date", "LastSuspensionTime"),
)

# What a poll reads of a machine's ad.
SLOT_FIELDS = (
    *(
        f
        for f in FIELDS
        if f.column in ("my_type", "machine", "name", "last_heard_date", "daemon_date")
    ),
    Field("slot_type", "SlotType", "text"),
    Field("state", "State", "text"),
    Field("is_partitionable", "PartitionableSlot"),
    Field("is_dynamic", "DynamicSlot"),
    Field("is_backfill", "BackfillSlot"),
    Field("is_offline", "Offline"),
    Field("is_absent", "Absent"),
    Field("is_draining", "Draining"),
    Field("total_slot_cpus", "TotalSlotCpus"),
    Field("cpus", "Cpus"),
    Field("total_slot_gpus", "TotalSlotGPUs"),
    Field("gpus", "GPUs"),
    Field("memory_mib", "Memory"),
)

BILLED_ATTRIBUTES = [field.attribute for field in FIELDS if field.is_billed]

# What the schedd copied from the machine, kept together in the column `machine_attributes`.
# A site can then name a new benchmark attribute without every stored ad being read again.
COPIED_FROM_MACHINE = re.compile(r"machineattr.+0|machineattrglidein_resourcename\d|match_.+")

# In a machine's ad: the nested ad of one GPU or MIG slice, or the name that older versions give a card.
GPU_LINE = re.compile(r"(?im)^(?:GPUs_\w+ = \[|CUDA\d+DeviceName = ).*")
