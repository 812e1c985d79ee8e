#include "os/windows_privacy.h"

#include <aclapi.h>
#include <sddl.h>

typedef union {
  TOKEN_USER token;
  char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} User;

static PSID find_user(User *user) {
  HANDLE token = NULL;
  DWORD size = 0;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return NULL;
  BOOL is_found = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
  CloseHandle(token);
  return is_found ? user->token.User.Sid : NULL;
}

bool windows_private_attributes(SECURITY_ATTRIBUTES *attributes) {
  User user;
  PSID id = find_user(&user);
  char *name = NULL, rules[512];
  if (!id || !ConvertSidToStringSidA(id, &name)) return windows_fail();
  /* The user owns it and has all rights, and it inherits no others. */
  snprintf(rules, sizeof rules, "O:%sD:P(A;OICI;FA;;;%s)", name, name);
  LocalFree(name);
  *attributes = (SECURITY_ATTRIBUTES){.nLength = sizeof *attributes};
  return ConvertStringSecurityDescriptorToSecurityDescriptorA(
             rules, SDDL_REVISION_1, &attributes->lpSecurityDescriptor, NULL) ||
         windows_fail();
}

/* The system and the administrators can write any file anyway. */
static bool is_trusted(PSID id, PSID user) {
  return EqualSid(id, user) || IsWellKnownSid(id, WinLocalSystemSid) ||
         IsWellKnownSid(id, WinBuiltinAdministratorsSid);
}

static bool lets_others_write(ACL *rules, PSID user) {
  const DWORD writing =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  for (DWORD i = 0; i < rules->AceCount; i++) {
    ACCESS_ALLOWED_ACE *rule = NULL;
    if (!GetAce(rules, i, (void **)&rule)) return true;
    if (rule->Header.AceType == ACCESS_DENIED_ACE_TYPE) continue;
    if (rule->Header.AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
    if (rule->Mask & writing && !is_trusted(&rule->SidStart, user)) return true;
  }
  return false;
}

bool windows_is_private(HANDLE file) {
  User user;
  PSID id = find_user(&user), owner = NULL;
  ACL *rules = NULL;
  PSECURITY_DESCRIPTOR descriptor = NULL;
  if (!id ||
      GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                      &owner, NULL, &rules, NULL, &descriptor) != ERROR_SUCCESS)
    return false;
  /* A file with no list of rules is open to all. */
  bool is_private = owner && is_trusted(owner, id) && rules && !lets_others_write(rules, id);
  LocalFree(descriptor);
  return is_private;
}
