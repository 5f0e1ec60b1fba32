// Package dial connects a member to a server over real sockets: a WebSocket, and
// a path for datagrams.
//
// Natively that is UDP to the address and port that the WebSocket reached, and
// behind a proxy there is none. In a browser it is a data channel to the server's
// gateway, and only for a hub: a mesh sends its server too little to be worth one.
package dial
