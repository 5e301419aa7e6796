package v1

// ConditionStatusTruncated is present while a list in the status of a service or a cron job lacks entries for want of room.
const ConditionStatusTruncated = "StatusTruncated"
