package api

import "acpbridge/acp"

var (
	// InviteDevice returns a code that lets one device pair.
	InviteDevice = method[Empty, Invitation]("_bridge/device/invite")
	// AddDevice makes a token for a client that cannot pair by a code.
	AddDevice = method[AddDeviceParams, AddDeviceResult]("_bridge/device/add")
	// ListDevices returns the paired devices, oldest first.
	ListDevices = method[Empty, ListDevicesResult]("_bridge/device/list")
	// RevokeDevice takes a device's token back, and closes its connections.
	RevokeDevice = method[RevokeDeviceParams, RevokeDeviceResult]("_bridge/device/revoke")
	// DeviceLog returns a page of all pairings and revocations, oldest first.
	DeviceLog = method[DeviceLogParams, DeviceLogResult]("_bridge/device/log")
)

// MainToken stands for whoever holds the main token, as the commands on this computer do.
var MainToken = acp.Actor{ID: "main", Name: "the main token"}

// KeyHeader holds a server's public key for notifications in its answer to GET /healthz. By that a
// client tells, before it sends a token, whether the Bridge at an address is still the same one.
const KeyHeader = "Bridge-Key"

// An Address is where a client finds Bridge.
type Address struct {
	URL   string `json:"url"`
	Local bool   `json:"local"` // only this computer can use it
}

// Remote returns the URL, if another device can use it.
func (a Address) Remote() string {
	if a.Local {
		return ""
	}
	return a.URL
}

// An Invitation lets one device pair. Its URL is the page's, with the code in the fragment.
type Invitation struct {
	Address
	Code string `json:"code"`
}

// A PairRequest is the body of POST /pair, which answers with a [DeviceToken].
type PairRequest struct {
	Code string `json:"code"`
	Name string `json:"name"` // of the device
}

// A DeviceToken is a new device's id and token. The token is never shown again.
type DeviceToken struct {
	DeviceID string `json:"deviceId"`
	Token    string `json:"token"`
}

// AddDeviceParams names a new device.
type AddDeviceParams struct {
	Name string `json:"name"`
}

// AddDeviceResult holds a token and the address of the WebSocket.
type AddDeviceResult struct {
	DeviceToken
	Address
}

// A Device is a paired device as a list shows it.
type Device struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	CreatedAt int64   `json:"createdAt"`        // in Unix milliseconds
	SeenAt    int64   `json:"seenAt,omitempty"` // when it last connected
	Issuer    *Issuer `json:"issuer,omitempty"` // absent if it was paired before issuers were recorded
}

// An Issuer is whoever asked for a device's token, or for the code that it paired by.
type Issuer struct {
	ID      string `json:"id"` // a device's, or "main" for the main token
	Name    string `json:"name"`
	Revoked bool   `json:"revoked,omitempty"`
}

// ListDevicesResult holds the devices, oldest first.
type ListDevicesResult struct {
	Devices []Device `json:"devices"`
}

// RevokeDeviceParams names a device.
type RevokeDeviceParams struct {
	DeviceID string `json:"deviceId"`
	// Issued also revokes the devices that it issued, those that they issued, and
	// so on. The device itself may have been revoked already.
	Issued bool `json:"issued,omitempty"`
}

// RevokeDeviceResult says which devices lost access, and which that come from the named one still have it.
type RevokeDeviceResult struct {
	Revoked   []Device `json:"revoked"`
	Remaining []Device `json:"remaining"`
}

// DeviceLogParams selects a page of the log of devices.
type DeviceLogParams struct {
	AfterSeq int64 `json:"afterSeq,omitempty"` // the last of the page before
}

// DeviceLogResult is a page of the log of devices.
type DeviceLogResult struct {
	Events  []DeviceEvent `json:"events"`
	HasMore bool          `json:"hasMore"` // whether there are later ones
}

// A DeviceEventKind is what happened to a device.
type DeviceEventKind string

// The kinds of event.
const (
	DevicePaired  DeviceEventKind = "paired"
	DeviceRevoked DeviceEventKind = "revoked"
)

// A DeviceEvent is one pairing or revocation.
type DeviceEvent struct {
	Seq    int64           `json:"seq"`
	At     int64           `json:"at"` // in Unix milliseconds
	Kind   DeviceEventKind `json:"kind"`
	Device acp.Actor       `json:"device"`
	By     acp.Actor       `json:"by,omitzero"` // absent if it was paired before issuers were recorded
}
