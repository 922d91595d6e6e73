package origin

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const connectTimeout = 10 * time.Second

// guardedTransport reaches no link-local address, which is where a cloud hands out the machine's
// credentials. Each redirect passes through it anew.
func (d Downloader) guardedTransport() *http.Transport {
	if d.proxy == nil {
		d.proxy = http.ProxyFromEnvironment
	}
	if d.lookup == nil {
		d.lookup = net.DefaultResolver.LookupNetIP
	}
	if d.dial == nil {
		d.dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	return &http.Transport{
		Proxy: d.chooseProxy, DialContext: d.dialChecked, TLSHandshakeTimeout: connectTimeout,
		DisableKeepAlives: true, DisableCompression: true, // The checksum is of the bytes as they are served.
	}
}

// dialChecked dials the very addresses that it has checked, so a second answer from DNS changes nothing.
func (d Downloader) dialChecked(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := d.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	if err := refuseLinkLocal(addresses); err != nil {
		return nil, err
	}
	err = fmt.Errorf("%s has no address", host)
	for _, ip := range addresses {
		if conn, err = d.dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// chooseProxy checks the host that a proxy would be asked for. A name that only the proxy can
// resolve is the proxy's to judge.
func (d Downloader) chooseProxy(request *http.Request) (*url.URL, error) {
	proxy, err := d.proxy(request)
	if proxy == nil || err != nil {
		return nil, err
	}
	addresses, _ := d.resolve(request.Context(), request.URL.Hostname())
	return proxy, refuseLinkLocal(addresses)
}

func (d Downloader) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return d.lookup(ctx, "ip", host)
}

func refuseLinkLocal(addresses []netip.Addr) error {
	for _, ip := range addresses {
		ip = ip.Unmap().WithZone("")
		// On IPv6, EC2's metadata service has an address that is not link-local by its form.
		if ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() || ip == netip.MustParseAddr("fd00:ec2::254") {
			return fmt.Errorf("it leads to the link-local address %s, which is refused; serve the archive from another address, or upload it", ip)
		}
	}
	return nil
}
