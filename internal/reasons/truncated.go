package reasons

// TooLargeForStatus is the reason of the condition StatusTruncated.
const TooLargeForStatus = "TooLargeForStatus"
