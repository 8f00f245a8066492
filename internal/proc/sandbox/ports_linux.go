package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"syscall"

	abi "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// closeLowPorts restricts the calling thread to the ports that tests use on loopback, since
// Landlock knows ports but not addresses. The library would add a rule for each right to each
// port, so this gives all the rights in one.
func closeLowPorts() error {
	const scopesSignals, limitsUDP = 6, 10
	version, err := abi.LandlockGetABIVersion()
	if err != nil {
		return err
	}
	handled := abi.RulesetAttr{HandledAccessNet: abi.AccessNetBindTCP | abi.AccessNetConnectTCP}
	if version >= scopesSignals {
		handled.Scoped = abi.ScopeAbstractUnixSocket | abi.ScopeSignal
	}
	if version >= limitsUDP {
		handled.HandledAccessNet |= abi.AccessNetBindUDP | abi.AccessNetConnectSendUDP
	}
	ruleset, err := abi.LandlockCreateRuleset(&handled, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(ruleset)
	rule := abi.NetPortAttr{AllowedAccess: handled.HandledAccessNet} // Port 0 asks for any free one.
	err = abi.LandlockAddNetPortRule(ruleset, &rule, 0)
	for rule.Port = 1024; rule.Port <= math.MaxUint16 && err == nil; rule.Port++ {
		err = abi.LandlockAddNetPortRule(ruleset, &rule, 0)
	}
	if err = cmp.Or(err, abi.LandlockRestrictSelf(ruleset, 0)); err != nil {
		return fmt.Errorf("cannot close ports: %w", err)
	}
	return nil
}
