# A user moved a message out of Junk.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

# Throwing spam away does not make it ham. Add the names that your users' clients give these folders.
if environment :matches "imap.mailbox" ["*Trash", "*Deleted*", "*Junk*", "*Spam*"] {
  stop;
}

if environment :matches "imap.user" "*" {
  pipe :copy "spamlens-learn" ["ham", "${1}"];
}
