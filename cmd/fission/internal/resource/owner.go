package resource

// The annotations by which a spec directory's deployment owns an object. They are Fission's.
const (
	OwnerUID  = "fission-uid"
	OwnerName = "fission-name"
)
