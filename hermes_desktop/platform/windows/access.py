"""Access lists, which Windows has in place of modes. All functions raise OSError."""

import os
import sys

assert sys.platform == "win32"

import win32api
import win32security

from hermes_desktop.platform.windows.errors import as_os_error

_LIST = win32security.DACL_SECURITY_INFORMATION
_FILE = win32security.SE_FILE_OBJECT


def _private_list(*, inherited: bool) -> str:
    """In Windows' notation: nothing from the parent, and all for this user and the system."""
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
    scope = "OICI" if inherited else ""
    return f"D:P(A;{scope};FA;;;{win32security.ConvertSidToStringSid(user)})(A;{scope};FA;;;SY)"


def restrict(path: str) -> None:
    """A folder passes this on to all that is in it, now and later."""
    with as_os_error(path):
        wanted = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            _private_list(inherited=os.path.isdir(path)), win32security.SDDL_REVISION_1
        )
        if _rules(win32security.GetFileSecurity(path, _LIST)) != _rules(wanted):
            alone = _LIST | win32security.PROTECTED_DACL_SECURITY_INFORMATION
            rules = wanted.GetSecurityDescriptorDacl()
            win32security.SetNamedSecurityInfo(path, _FILE, alone, None, None, rules, None)
            # Wine has just added the parent's rules all the same.
            win32security.SetFileSecurity(path, _LIST, wanted)


def copy_access(original: str, path: str) -> None:
    with as_os_error(path):
        win32security.SetFileSecurity(path, _LIST, win32security.GetFileSecurity(original, _LIST))


def _rules(descriptor: "win32security.SECURITY_DESCRIPTOR") -> object:
    rules = descriptor.GetSecurityDescriptorDacl()
    count = 0 if rules is None else rules.GetAceCount()
    protected = descriptor.GetSecurityDescriptorControl()[0] & win32security.SE_DACL_PROTECTED
    return protected, [rules.GetAce(index) for index in range(count)]
