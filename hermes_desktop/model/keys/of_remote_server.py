"""The keys with which a remote server and its user prove who they are."""

from hermes_desktop.model.keys.key import Key, Kind, Section, Side
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import OAUTH_APPLICATION_TYPES, OAUTH_METHODS

TLS = Section(
    say("TLS and identity"),
    (
        Key(
            "ssl_verify",
            Kind.TEXT,
            say(
                "Check the server's certificate",
                "Give a CA file for a private authority. With no check, others can pose as the "
                "server.",
            ),
            "true",
            or_flag=say("With this CA file"),
            side=Side.REMOTE,
        ),
        Key(
            "client_cert",
            Kind.TEXT,
            say("Client certificate", "The PEM file that proves to the server who you are."),
            side=Side.REMOTE,
        ),
        Key(
            "client_key",
            Kind.TEXT,
            say(
                "Client key", "The file of the private key, if it is not in the certificate's file."
            ),
            side=Side.REMOTE,
        ),
        Key(
            "client_cert.password",
            Kind.SECRET,
            say("Password of the client key", "For an encrypted key. It goes to the keyring."),
            side=Side.REMOTE,
        ),
        Key(
            "identity_header.name",
            Kind.TEXT,
            say(
                "Identity header",
                "A header that says who is calling, over HTTP or SSE. The same name among the "
                "headers wins.",
            ),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "identity_header.value_from",
            Kind.CHOICE,
            say(
                "Source of the identity",
                "static sends the value below. profile sends the name of the Hermes profile.",
            ),
            "static",
            choices=("static", "profile"),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "identity_header.value",
            Kind.TEXT,
            say("Identity", "The text that the identity header holds."),
            side=Side.REMOTE,
            needs_routing=True,
        ),
    ),
)
OAUTH = Section(
    say("OAuth client", "Most providers need none of these."),
    (
        Key(
            "oauth.client_id",
            Kind.TEXT,
            say(
                "Client ID",
                "A client that you registered with the provider. Otherwise each login registers "
                "one.",
            ),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.client_secret",
            Kind.SECRET,
            say("Client secret", "The secret of that client. It goes to the keyring."),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.scope",
            Kind.TEXT,
            say("Scopes", "The permissions to ask for, with spaces between them."),
            say("What the server asks for"),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.client_name",
            Kind.TEXT,
            say("Client name", "The name under which the client is registered."),
            say("The name of this program"),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.redirect_host",
            Kind.TEXT,
            say(
                "Redirect host",
                "The host to which the browser returns. Some providers take only localhost.",
            ),
            "127.0.0.1",
            side=Side.REMOTE,
        ),
        Key(
            "oauth.redirect_port",
            Kind.NUMBER,
            say("Redirect port", "The port to which the browser returns. 0 picks a free one."),
            "0",
            side=Side.REMOTE,
        ),
        Key(
            "oauth.redirect_uri",
            Kind.TEXT,
            say(
                "Redirect URI",
                "The whole address to which the browser returns, if the provider fixes it.",
            ),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.timeout",
            Kind.NUMBER,
            say("Sign-in timeout, seconds", "How long to wait for the browser."),
            "300",
            side=Side.REMOTE,
        ),
        Key(
            "oauth.client_metadata_url",
            Kind.TEXT,
            say(
                "Client metadata URL",
                "An HTTPS document that describes the client, for providers that take one.",
            ),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "oauth.cimd",
            Kind.FLAG,
            say("Use the client metadata URL", "Switched off, the address above is ignored."),
            "true",
            side=Side.REMOTE,
        ),
        Key(
            "oauth.token_endpoint_auth_method",
            Kind.CHOICE,
            say("How the secret is sent", "Set it only if the provider refuses the usual way."),
            say("As the provider offers"),
            choices=OAUTH_METHODS,
            side=Side.REMOTE,
        ),
        Key(
            "oauth.application_type",
            Kind.CHOICE,
            say("Application type", "Sent when the client is registered."),
            say("By the redirect"),
            choices=OAUTH_APPLICATION_TYPES,
            side=Side.REMOTE,
        ),
        Key(
            "oauth.user_agent",
            Kind.TEXT,
            say("User agent", "Sent with discovery, registration and token requests."),
            say("The name of this program"),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.flow",
            Kind.CHOICE,
            say(
                "Sign-in flow", "Only a newer Hermes can sign in with device. The panel refuses it."
            ),
            say("In the browser"),
            choices=("browser", "device"),
            side=Side.REMOTE,
        ),
        Key(
            "oauth.issuer",
            Kind.TEXT,
            say(
                "Issuer",
                "The address by which the provider calls itself, if that differs. It weakens a "
                "check.",
            ),
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "oauth.assume_pkce",
            Kind.FLAG,
            say("Assume PKCE", "Goes on although the provider lists no PKCE method."),
            "false",
            side=Side.REMOTE,
            needs_routing=True,
        ),
        Key(
            "oauth.allow_missing_iss",
            Kind.FLAG,
            say(
                "Allow a missing iss",
                "Goes on although the provider promises iss and sends none. It weakens a check.",
            ),
            "false",
            side=Side.REMOTE,
            needs_routing=True,
        ),
    ),
)
