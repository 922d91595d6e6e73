package wire

// Where a POST of a [Login] is answered with a [LoginToken].
const (
	// LoginPath is on the router's public listener.
	LoginPath = "/auth/login"
	// LoginRelayPath is on the apiserver, and on a router's internal listener. Both want their own token too.
	LoginRelayPath = "/v2/router/login"
)

// Login is Fission's request for a router's token.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// LoginToken is Fission's answer to that.
type LoginToken struct {
	AccessToken string `json:"accesstoken"`
	TokenType   string `json:"tokentype"`
}
