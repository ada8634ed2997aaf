"""docs/configuration.md describes each environment variable."""

from contextlib import suppress
from decimal import Decimal
from ipaddress import ip_network
from operator import methodcaller
from pathlib import Path
from secrets import token_urlsafe
from typing import Annotated, Any
from urllib.parse import urlsplit

import environ
from cryptography.fernet import Fernet
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from pydantic import Field, TypeAdapter

from accounts import pooling
from makegood import data_dir, static_files

env = environ.Env()

MAKEGOOD_MODEL = env.str("MAKEGOOD_MODEL", "").strip()
MAKEGOOD_FALLBACK_MODEL = env.str("MAKEGOOD_FALLBACK_MODEL", "").strip()
_price = Annotated[Decimal, Field(ge=0, lt=100_000)]
try:
    MAKEGOOD_MODEL_PRICES = TypeAdapter(dict[str, tuple[_price, _price]]).validate_json(
        env.str("MAKEGOOD_MODEL_PRICES", "") or "{}"
    )
except ValueError:
    raise ImproperlyConfigured(
        'MAKEGOOD_MODEL_PRICES is JSON, such as {"ollama:llama3": [0.2, 0.8]}: US dollars for '
        "a million input and a million output tokens."
    ) from None
_ceiling = TypeAdapter[Decimal](Annotated[Decimal, Field(ge=0, lt=10**9)])
try:
    MAKEGOOD_TENANT_DAILY_SPEND, MAKEGOOD_TOTAL_DAILY_SPEND = (
        None if given.lower() == "none" else _ceiling.validate_python(given)
        for given in (
            env.str("MAKEGOOD_TENANT_DAILY_SPEND", "").strip() or "50",
            env.str("MAKEGOOD_TOTAL_DAILY_SPEND", "").strip() or "200",
        )
    )
except ValueError:
    raise ImproperlyConfigured(
        "MAKEGOOD_TENANT_DAILY_SPEND and MAKEGOOD_TOTAL_DAILY_SPEND are US dollars, such as 50, "
        "or the word none."
    ) from None
MAKEGOOD_MODEL_TIMEOUT = env.float("MAKEGOOD_MODEL_TIMEOUT", 60)
MAKEGOOD_STRIPE_API_BASE = env.str("MAKEGOOD_STRIPE_API_BASE", "").rstrip("/")
MAKEGOOD_SHOPIFY_API_BASE = env.str("MAKEGOOD_SHOPIFY_API_BASE", "") or "https://{shop}"
MAKEGOOD_STORE_TIMEOUT = env.float("MAKEGOOD_STORE_TIMEOUT", 20)
MAKEGOOD_ALLOWED_NETWORKS, MAKEGOOD_TRUSTED_PROXIES = (
    [ip_network(network.strip()) for network in env.list(name, default=[])]
    for name in ("MAKEGOOD_ALLOWED_NETWORKS", "MAKEGOOD_TRUSTED_PROXIES")
)
MAKEGOOD_BILLING_KEY = env.str("MAKEGOOD_BILLING_KEY", "")
MAKEGOOD_BILLING_WEBHOOK_SECRET = env.str("MAKEGOOD_BILLING_WEBHOOK_SECRET", "")
MAKEGOOD_API_RATE = env.int("MAKEGOOD_API_RATE", 6000)
MAKEGOOD_VISITOR_RATE = env.int("MAKEGOOD_VISITOR_RATE", 20)
MAKEGOOD_ADDRESS_RATE = env.int("MAKEGOOD_ADDRESS_RATE", 120)
MAKEGOOD_TENANT_RATE = env.int("MAKEGOOD_TENANT_RATE", 1200)
LANGFUSE_PUBLIC_KEY = env.str("LANGFUSE_PUBLIC_KEY", "")
LANGFUSE_SECRET_KEY = env.str("LANGFUSE_SECRET_KEY", "")
LANGFUSE_BASE_URL = (env.str("LANGFUSE_BASE_URL", "") or "https://cloud.langfuse.com").rstrip("/")
MAKEGOOD_METRICS_TOKEN = env.str("MAKEGOOD_METRICS_TOKEN", "")
MAKEGOOD_TRACE_TEXT = env.bool("MAKEGOOD_TRACE_TEXT", False)
MAKEGOOD_DEMO = env.bool("MAKEGOOD_DEMO_PROCESS", False)  # `up --demo` sets it for its children.
MAKEGOOD_URL = (env.str("MAKEGOOD_URL", "") or data_dir.last_url()).rstrip("/")
_host = urlsplit(MAKEGOOD_URL).hostname or ""
MAKEGOOD_PRODUCTION = _host not in ("localhost", "127.0.0.1", "::1")
# In production without billing, open sign-up would let strangers use the operator's model key.
MAKEGOOD_SIGN_UP = env.bool(
    "MAKEGOOD_SIGN_UP", not MAKEGOOD_PRODUCTION or bool(MAKEGOOD_BILLING_KEY) or not MAKEGOOD_MODEL
)

SECRET_KEY = env.str("MAKEGOOD_SECRET_KEY", "") or data_dir.get_or_create_secret(
    "secret-key", lambda: token_urlsafe(48)
)
_keys = env.str("MAKEGOOD_ENCRYPTION_KEY", "") or data_dir.get_or_create_secret(
    "encryption-key", lambda: Fernet.generate_key().decode()
)
ENCRYPTION_KEYS = _keys.replace(",", " ").split()

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _host]
CSRF_TRUSTED_ORIGINS = [MAKEGOOD_URL]
CSRF_FAILURE_VIEW = "web.forms.expired_session.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = MAKEGOOD_URL.startswith("https:")
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = MAKEGOOD_PRODUCTION
SECURE_HSTS_SECONDS = 365 * 86400 * MAKEGOOD_PRODUCTION
SECURE_REDIRECT_EXEMPT = ["^readyz$"]

INSTALLED_APPS = [
    "makegood",
    "web",
    "operations",
    "evals",
    "runs",
    "agents",
    "approvals",
    "chat",
    "stores",
    "billing",
    "jobs",
    "accounts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.google",
    "allauth.socialaccount.providers.openid_connect",
    "django_cotton",
    "django_htmx",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "makegood.middleware.finish_abandoned_requests",
    "makegood.middleware.share_connections",
    "web.middleware.RequestGuardMiddleware",
    "web.forms.once.SubmitOnceMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "web.desk.restore_review.middleware.RestoreReviewMiddleware",
]
ROOT_URLCONF = "makegood.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).resolve().parent.parent / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "web.filters"],
        },
    }
]
MEDIA_ROOT = data_dir.UPLOADS
MAKEGOOD_S3_BUCKET = env.str("MAKEGOOD_S3_BUCKET", "")
STORAGES = global_settings.STORAGES.copy()
if MAKEGOOD_S3_BUCKET:
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage"}
    AWS_STORAGE_BUCKET_NAME = MAKEGOOD_S3_BUCKET
    AWS_S3_MAX_MEMORY_SIZE = 16 * 2**20
    with suppress(ImportError):  # `production.require_safe_settings` says what to install.
        from botocore.config import Config  # type: ignore[import-untyped]

        AWS_S3_CLIENT_CONFIG = Config(
            connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 2}
        )
MODELS_DIR = data_dir.PROGRAMS / "models"
MAKEGOOD_EMBEDDING_MODEL = (
    env.str("MAKEGOOD_EMBEDDING_MODEL", "")
    or "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
STATIC_URL = f"/static/{static_files.content_hash(INSTALLED_APPS)}/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_ADD_HEADERS_FUNCTION = static_files.cache_forever
TIME_ZONE = "UTC"
LOCALE_PATHS = [Path(__file__).resolve().parent / "locale"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_sockets = data_dir.SOCKETS.resolve()
_database: dict[str, Any] = (
    env.db_url_config(env.str("DATABASE_URL"))
    if env.str("DATABASE_URL", "")
    else {"NAME": "makegood", "USER": "makegood", "HOST": str(_sockets), "PORT": 5432}
)
_pool: dict[str, Any] = {"min_size": 1, "max_size": pooling.COMMAND.connections, "timeout": 10}
# While PostgreSQL is unavailable, retry each second. The default backoff outlasts a restart.
_pool |= {"reconnect_timeout": 1, "reconnect_failed": methodcaller("check")}
_pool["connection_class"] = pooling.Connection
DATABASES = {
    "default": _database
    | {
        "ENGINE": "django.db.backends.postgresql",
        "CONN_HEALTH_CHECKS": True,  # So that the pool recovers when PostgreSQL restarts.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {"connect_timeout": 5} | _database.get("OPTIONS", {}) | {"pool": _pool},
    }
}

REDIS_URL = env.str("REDIS_URL", "") or f"unix://{_sockets}/valkey.sock"
# Requests wait for these calls. Nothing waits for the broker's, so those have longer.
REDIS_OPTIONS = {"socket_timeout": 0.4, "socket_connect_timeout": 0.4, "retry": None}
_broker_timeouts = {"socket_timeout": 3, "socket_connect_timeout": 3}
CACHES = {
    "default": {
        "BACKEND": "makegood.cache.FallbackCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": REDIS_OPTIONS,
    }
}
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL} | _broker_timeouts]},
    }
}
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# No retries: the sweeper sends what could not be sent.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "ack_emulation": False} | _broker_timeouts
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
if MAKEGOOD_DEMO:
    AUTHENTICATION_BACKENDS.append("makegood.demo.logins.DemoBackend")
PASSWORD_HASHERS = ["accounts.hashers.PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "web.accounts.adapters.AccountAdapter"
ACCOUNT_SIGNUP_FORM_CLASS = "web.accounts.forms.SignUpForm"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
# A code works only in the browser that signed up. A link would verify a stranger's sign-up.
ACCOUNT_EMAIL_VERIFICATION_BY_CODE_ENABLED = ACCOUNT_EMAIL_VERIFICATION_SUPPORTS_RESEND = True
ACCOUNT_RATE_LIMITS = {"signup": "20/h/ip", "confirm_email": "1/10s/key,10/d/key"}
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "web.accounts.adapters.MFAAdapter"
MFA_TOTP_ISSUER = "Makegood"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "web.accounts.adapters.SocialAccountAdapter"
SOCIALACCOUNT_AUTO_SIGNUP = False  # The form asks for the shop's name.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = True  # Only by an address that the provider has verified.
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _id := env.str("MAKEGOOD_GOOGLE_CLIENT_ID", ""):
    _app: dict[str, Any] = {"client_id": _id, "secret": env.str("MAKEGOOD_GOOGLE_CLIENT_SECRET")}
    SOCIALACCOUNT_PROVIDERS["google"] = {"APPS": [_app], "OAUTH_PKCE_ENABLED": True}
if _id := env.str("MAKEGOOD_OIDC_CLIENT_ID", ""):
    _app = {
        "client_id": _id,
        "secret": env.str("MAKEGOOD_OIDC_CLIENT_SECRET"),
        "provider_id": "sso",
    }
    _app["name"] = env.str("MAKEGOOD_OIDC_NAME", "single sign-on")
    _app["settings"] = {"server_url": env.str("MAKEGOOD_OIDC_URL"), "oauth_pkce_enabled": True}
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_app]}

DEFAULT_FROM_EMAIL = env.str("MAKEGOOD_EMAIL_FROM", "Makegood <makegood@localhost>")
EMAIL_TIMEOUT = 20
MAKEGOOD_MAILBOX_POLL_SECONDS = max(1, env.int("MAKEGOOD_MAILBOX_POLL_SECONDS", 30))
MAKEGOOD_HAS_MAIL_SERVER = bool(env.str("MAKEGOOD_EMAIL_URL", "")) and not MAKEGOOD_DEMO
if MAKEGOOD_HAS_MAIL_SERVER:
    vars().update(env.email_url("MAKEGOOD_EMAIL_URL"))
else:
    EMAIL_BACKEND = "makegood.mailfolder.Backend"

_is_json = env.bool("MAKEGOOD_JSON_LOGS", MAKEGOOD_PRODUCTION)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"default": {"()": f"makegood.logs.{'Json' * _is_json}Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "default"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "events": {"level": "INFO"}},
}
